"""Draining beside 1,000,000 finished files and 100,000 waiting. The baseline is the same on an empty database."""

from benchmarks.bench import KIB, inside, span, watch
from benchmarks.figures import Figure


def measure(bench):
    count, rows = bench.scaled(1200, least=40), bench.scaled(1_100_000, least=1100)
    empty, full = (_rate(bench, count, size) for size in (0, rows))
    yield Figure(f"Draining beside {rows:,} files, 1 in 11 waiting", full, "files/s", empty, times=0.8)


def _rate(bench, count, rows):
    sim = bench.simulator()
    # The files behind these have no content, so the measure ends before any line comes to them.
    paths = bench.files(count * 3 // 2, 16 * KIB)
    with bench.site(sim) as site:
        types = [each["name"] for each in site.json("type", "list") if each["system"]]
        if rows:
            inside(site, "files", rows, failed=0, waiting=1 / 11, at_sta=0)
        for number, file_type in enumerate(types):
            site.run("submit", "--type", file_type, *paths[number :: len(types)])
        site.start("qcluster")
        entries = watch(sim, lambda entries: sum(bool(each["received_sha256"]) for each in entries) >= count, every=2)
    first = sorted((each for each in entries if each["received_sha256"]), key=lambda each: each["last_byte_at"])[:count]
    return count / span(first)
