"""200 files of 16 KiB of one type, in order, against the plain baseline."""

from benchmarks import baseline
from benchmarks.bench import KIB, arrived, span
from benchmarks.figures import Figure


def measure(bench):
    paths = bench.files(bench.scaled(200), 16 * KIB)
    sim = bench.simulator()
    with bench.site(sim) as site:
        site.run("submit", "--type", "ACOS010", *paths)
        site.start("qcluster")
        entries = sorted(arrived(sim, len(paths)), key=lambda each: each["finished_order"])
    if [each["name"] for each in entries] != [path.name for path in paths]:
        raise RuntimeError("The files arrived out of order.")
    theirs = bench.once(("one", len(paths)), lambda: span(baseline.send(bench, paths)))
    work = f"{len(paths):,} files of 16 KiB of one type, in order"
    yield Figure(work, len(paths) / span(entries), "files/s", len(paths) / theirs, times=1.8)
