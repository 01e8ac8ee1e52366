"""The dashboard, lists, filters and exact search at 1,000,000 files. The baseline is the same page at 100,000."""

import json
import shutil

from benchmarks.figures import Figure
from tests.rig.site import ROOT

SHAPES = ["usual", "mostly failed", "backlog of one type"]
MOST_MS, MOST_GROWTH = 100, 2


def measure(bench):
    sim, count = bench.simulator(), bench.scaled(1_000_000, least=1000)
    for shape in SHAPES:
        small, large = (_timings(bench.site(sim), shape, size) for size in (count // 10, count))
        pages = [(group, url, ms, before) for (group, url, ms), (_, _, before) in zip(large, small, strict=True)]
        for group in dict.fromkeys(page[0] for page in pages):
            slowest, *rest = sorted((page[1:] for page in pages if page[0] == group), key=lambda page: -page[1])
            yield Figure(f"{shape}: slowest {group} of {1 + len(rest)}", slowest[1], "ms", slowest[2], at_most=MOST_MS)
        growth = max(ms / before for _, _, ms, before in pages)
        yield Figure(f"{shape}: most growth of any page", growth, "x", at_most=MOST_GROWTH)
        for _, url, ms, before in pages:
            if ms > MOST_MS or ms > MOST_GROWTH * before:
                yield Figure(f"  {url}", ms, "ms", before, at_most=min(MOST_MS, MOST_GROWTH * before))


def _timings(site, shape, count):
    script = f"from benchmarks.admin_pages import main; main({shape!r}, {count})"
    done = site.run("shell", "--no-imports", "--command", script, timeout=1800, PYTHONPATH=str(ROOT))
    shutil.rmtree(site.folder)
    return json.loads(done.stdout)
