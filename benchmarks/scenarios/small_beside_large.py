"""A small file of another type, submitted while 1 GiB goes up. The baseline has the link to itself."""

from benchmarks import baseline
from benchmarks.bench import GIB, KIB, MIB, arrived, span, submitted_at, watch
from benchmarks.figures import Figure


def measure(bench):
    # The upload must outlast the start of a command.
    size = bench.scaled(GIB, least=384 * MIB)
    [large], [small] = bench.files(1, size), bench.files(1, 16 * KIB)
    sim = bench.simulator()
    with bench.site(sim) as site:
        site.run("submit", "--type", "ASCR340", large)
        site.start("qcluster")
        watch(sim, lambda entries: entries and entries[0]["first_byte_at"], every=0.05)
        site.run("submit", "--type", "ACOS010", small)
        first, second = arrived(sim, 2)
        began = submitted_at(site)[small.name]
    if began > first["last_byte_at"]:
        raise RuntimeError("The large upload had ended before the small file was submitted.")
    work = f"A small file at STA, during an upload of {size / MIB:,.0f} MiB"
    yield Figure(work, second["last_byte_at"] - began, "s", span(baseline.send(bench, [small])), at_most=3)
