"""One 1 GiB file down, first byte to last, against one plain GET."""

from benchmarks import baseline
from benchmarks.bench import GIB, MIB, REFERENCE_LINK, span
from benchmarks.figures import Figure
from benchmarks.receiving import download

SLOTS = 8


def measure(bench):
    size = bench.scaled(GIB, least=MIB)
    ours = span(download(bench, count=1, size=size), "first_byte_at")
    theirs = bench.once(("download", size), lambda: span(baseline.receive(bench, count=1, size=size), "first_byte_at"))
    target = 0.9 * SLOTS * REFERENCE_LINK["bandwidth"] / MIB
    work = f"One file of {size / MIB:,.0f} MiB, down"
    yield Figure(work, size / MIB / ours, "MiB/s", size / MIB / theirs, at_least=target)
