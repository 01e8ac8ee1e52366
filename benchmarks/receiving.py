from benchmarks.bench import watch
from tests.rig.site import INSTITUTION, wait_until


def download(bench, *, count, size):
    """The ledger's entries, once a cluster has received that many files and verified them."""
    sim = bench.simulator()
    sim.generate_inbound(INSTITUTION, count=count, size=size)
    with bench.site(sim) as site:
        site.run("account", "receive", "--all")
        site.start("qcluster")
        watch(
            sim,
            lambda entries: all(each["finished_order"] is not None for each in entries),
            every=2,
            direction="inbound",
        )
        wait_until(lambda: len(site.json("received", "--status", "received")) == count, 120)
    return sim.ledger()["protocols"]
