"""2,000 files of 16 KiB over 20 types, against the baseline on 8 threads."""

from benchmarks import baseline
from benchmarks.bench import KIB, arrived, span
from benchmarks.figures import Figure

TYPES = [f"ABEN{number:03}" for number in range(20)]


def measure(bench):
    paths = bench.files(bench.scaled(2000, least=len(TYPES)), 16 * KIB)
    sim = bench.simulator()
    site = bench.site(sim)
    for number, file_type in enumerate(TYPES):
        site.run("submit", "--type", file_type, *paths[number :: len(TYPES)])
    with site:
        site.start("qcluster")
        ours = span(arrived(sim, len(paths)))
    theirs = bench.once(("many", len(paths)), lambda: span(baseline.send(bench, paths, threads=8)))
    work = f"{len(paths):,} files of 16 KiB over {len(TYPES)} types"
    yield Figure(work, len(paths) / ours, "files/s", len(paths) / theirs, times=3)
