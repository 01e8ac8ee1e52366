"""From a submission to its first request, on an idle cluster."""

import statistics

from benchmarks.bench import KIB, arrived, submitted_at
from benchmarks.figures import Figure


def measure(bench):
    paths = bench.files(1 + bench.scaled(21, least=3), 16 * KIB)
    sim = bench.simulator()
    site = bench.site(sim)
    site.start("qcluster")
    for count, path in enumerate(paths, 1):
        site.run("submit", "--type", "ACOS010", path)
        entries = arrived(sim, count)
    began = submitted_at(site)
    # The first file only shows that the cluster is up.
    waits = [each["first_request_at"] - began[each["name"]] for each in entries[1:]]
    work = f"Submission to first request, median of {len(waits)}"
    yield Figure(work, 1000 * statistics.median(waits), "ms", at_most=300)
