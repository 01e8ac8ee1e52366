"""`submit` of 5,000 small files, start-up included. The baseline only copies them to disk, with an fsync each."""

import os
import time

from benchmarks.bench import KIB
from benchmarks.figures import Figure


def measure(bench):
    paths = bench.files(bench.scaled(5000), 16 * KIB)
    site = bench.site(bench.simulator())
    ours = _seconds(lambda: site.run("submit", "--type", "ACOS010", *paths, timeout=900))
    if sum(row["files"] for row in site.json("stats")) != len(paths):
        raise RuntimeError("Not every file was queued.")
    yield Figure(f"submit of {len(paths):,} files of 16 KiB", ours, "s", _seconds(lambda: _copy(paths)), at_most=10)


def _copy(paths):
    for path in paths:
        with path.with_suffix(".copy").open("wb", buffering=0) as stream:
            stream.write(path.read_bytes())
            os.fsync(stream.fileno())


def _seconds(work):
    began = time.monotonic()
    work()
    return time.monotonic() - began
