"""What is sent again after SIGKILL at 90% of 1 GiB. The baseline starts over, so it resends all that had arrived."""

from benchmarks.bench import GIB, MIB, arrived, watch
from benchmarks.figures import Figure

LARGEST_PART = 16 * MIB


def measure(bench):
    # Of a smaller file, the last tenth would be in the kernel's buffers, and arrive in spite of the kill.
    size = bench.scaled(GIB, least=768 * MIB)
    sim = bench.simulator()
    site = bench.site(sim)
    slots = int(site.run("config", "get", "sta.max_transfers").stdout)
    site.run("submit", "--type", "ASCR340", *bench.files(1, size))
    with site:  # which ends with SIGKILL to the whole cluster
        site.start("qcluster")
        [killed] = watch(sim, lambda entries: entries and entries[0]["bytes_received"] >= 0.9 * size, every=0.02)
    site.start("qcluster")
    [entry] = arrived(sim, 1)
    if entry["uploads"] == killed["uploads"]:
        raise RuntimeError("The kill left nothing to resume.")
    resent = (entry["bytes_received"] - size) / MIB
    work = f"Resent after a kill at {killed['bytes_received'] / size:.0%} of {size / MIB:,.0f} MiB"
    yield Figure(work, resent, "MiB", killed["bytes_received"] / MIB, at_most=slots * LARGEST_PART / MIB)
