"""2,000 inbound files of 16 KiB, against a loop on 8 threads with a new connection for each."""

from benchmarks import baseline
from benchmarks.bench import KIB, span
from benchmarks.figures import Figure
from benchmarks.receiving import download


def measure(bench):
    count, size = bench.scaled(2000, least=20), 16 * KIB
    ours = span(download(bench, count=count, size=size), "first_byte_at")
    theirs = bench.once(
        ("inbound", count), lambda: span(baseline.receive(bench, count=count, size=size, threads=8), "first_byte_at")
    )
    yield Figure(f"{count:,} inbound files of 16 KiB", count / ours, "files/s", count / theirs, times=1.5)
