"""One pass over 10,000 files that await a verdict, with an inbound file and a resumption meanwhile."""

import json
import time

from benchmarks.bench import KIB, inside
from benchmarks.figures import Figure
from tests.rig.site import INSTITUTION, USER, wait_until

POLL_SECONDS = 15


def measure(bench):
    count, sim = bench.scaled(10_000, least=100), bench.simulator()
    sim.configure(verdict_seconds=0)
    protocols = [sim.file_by_hand(USER, b"x", file_type="ACOS016", name="x") for _ in range(count)]
    (listing := bench.folder / "protocols.json").write_text(json.dumps(protocols))
    site = bench.site(sim)
    inside(site, "awaiting_verdict", str(listing))

    def queries():
        return sim.ledger()["requests"].get("query", 0)

    def completed():
        return {each["status"]: each["files"] for each in site.json("stats", "--type", "ACOS016")}["completed"]

    site.start("qcluster")
    # Once following has taken all that it may of the minute's budget.
    wait_until(lambda: time.sleep(1) or completed() >= count // 2, 300)
    began, protocol = time.monotonic(), sim.add_inbound(INSTITUTION, b"x" * KIB)
    sim.fail_next("upload", "lose_reply")
    site.run("submit", "--type", "ACOS010", *bench.files(1, KIB))
    wait_until(lambda: site.json("files", "--type", "ACOS010")[0]["transmitted_at"], 300)
    resumed = time.monotonic() - began
    wait_until(lambda: time.sleep(0.5) or site.json("received", "--search", protocol), 300)
    listed = time.monotonic() - began
    wait_until(lambda: time.sleep(2) or completed() == count, 600)
    if violations := sim.ledger()["violations"]:
        raise RuntimeError(violations[0])
    # Queries by protocol, and the login's probe. Two are for the inbound file's name and the resumed file's verdict.
    yield Figure(f"Queries while {count:,} files get their verdicts", queries(), "queries", at_most=count / 100 + 3)
    yield Figure("  meanwhile, a lost reply settled", resumed, "s", at_most=5)
    yield Figure("  meanwhile, an inbound file listed", listed, "s", at_most=POLL_SECONDS + 3)
