"""One 1 GiB file up, first byte to last, against the plain baseline."""

from benchmarks import baseline
from benchmarks.bench import GIB, MIB, REFERENCE_LINK, arrived, span
from benchmarks.figures import Figure


def measure(bench):
    size = bench.scaled(GIB, least=MIB)
    paths = bench.files(1, size)
    sim = bench.simulator()
    with bench.site(sim) as site:
        slots = int(site.run("config", "get", "sta.max_transfers").stdout)
        site.run("submit", "--type", "ASCR340", *paths)
        site.start("qcluster")
        ours = span(arrived(sim, 1), "first_byte_at")
    theirs = bench.once(("upload", size), lambda: span(baseline.send(bench, paths), "first_byte_at"))
    target = 0.9 * slots * REFERENCE_LINK["bandwidth"] / MIB
    yield Figure(
        f"One file of {size / MIB:,.0f} MiB, up", size / MIB / ours, "MiB/s", size / MIB / theirs, at_least=target
    )
