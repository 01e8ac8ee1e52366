"""Small files of other types, submitted while 1 GiB goes up. The baseline has the link to itself."""

from benchmarks import baseline
from benchmarks.bench import GIB, KIB, MIB, arrived, span, submitted_at, watch
from benchmarks.figures import Figure


def measure(bench):
    # The upload must outlast the small files, which come at different moments of its rounds of parts.
    size = bench.scaled(GIB, least=GIB * 3 // 4)
    [large], small = bench.files(1, size), bench.files(6, 16 * KIB)
    sim = bench.simulator()
    with bench.site(sim) as site:
        site.run("submit", "--type", "ASCR340", large)
        site.start("qcluster")
        watch(sim, lambda entries: entries and entries[0]["first_byte_at"], every=0.05)
        for number, path in enumerate(small):
            site.run("submit", "--type", f"TYPE{number}", path)
        first, *others = arrived(sim, 1 + len(small))
        began = submitted_at(site)
    if max(began.values()) > first["last_byte_at"]:
        raise RuntimeError("The large upload had ended before the last small file was submitted.")
    longest = max(each["last_byte_at"] - began[each["name"]] for each in others)
    work = f"Slowest of {len(small)} small files, beside {size / MIB:,.0f} MiB"
    yield Figure(work, longest, "s", span(baseline.send(bench, small[:1])), at_most=3)
