"""What a scenario works with: simulators on the reference link, installations, and files to send."""

import itertools
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import datetime

from staws.simulator import RemoteSimulator
from tests.rig.postgres import new_database
from tests.rig.site import PASSWORD, ROOT, USER, Site

KIB, MIB, GIB = 2**10, 2**20, 2**30
# A model, not a measurement of BCB.
REFERENCE_LINK = {"latency": 0.05, "connect_latency": 0.05, "bandwidth": 8 * MIB}


class Bench(ExitStack):
    """Whatever it starts ends with the scenario."""

    def __init__(self, folder, postgres_url, scale):
        super().__init__()
        self.folder, self._postgres_url, self._scale = folder, postgres_url, scale
        self._numbers = itertools.count()

    def scaled(self, full, *, least=1):
        return max(least, round(full * self._scale))

    def simulator(self):
        """In a process of its own, so that it shares no interpreter with what it times."""
        command = [sys.executable, "-m", "staws.simulator", "--port", "0", "--user", f"{USER}:{PASSWORD}"]
        process = self.enter_context(subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True))
        self.callback(process.terminate)
        sim = RemoteSimulator(process.stdout.readline())
        sim.configure(**REFERENCE_LINK)
        return sim

    def site(self, sim):
        """Migrated, with an account, and with default settings."""
        database = new_database(self._postgres_url) if self._postgres_url else ""
        return self.enter_context(Site(self.folder / f"site{next(self._numbers)}", sim.url, database)).set_up()

    def files(self, count, size):
        """Random content, so that no two are duplicates."""
        paths = [self.folder / f"{next(self._numbers)}.bin" for _ in range(count)]
        for path in paths:
            with path.open("wb") as stream:
                for start in range(0, size, MIB):
                    stream.write(os.urandom(min(MIB, size - start)))
        return paths


def watch(sim, condition, *, every=0.5, seconds=900):
    """The ledger's outbound entries, once they meet `condition`. A run that broke a limit of STA's has no figure."""
    deadline = time.monotonic() + seconds
    while True:
        ledger = sim.ledger()
        if ledger["violations"]:
            raise RuntimeError(f"STA's limits were exceeded: {ledger['violations'][0]}")
        if condition(entries := [each for each in ledger["protocols"] if each["direction"] == "outbound"]):
            return entries
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s. The simulator has seen {ledger['requests']}.")
        time.sleep(every)


def arrived(sim, count):
    """The entries of `count` files in the order made, once each has arrived intact under one protocol."""
    entries = watch(sim, lambda entries: sum(bool(each["received_sha256"]) for each in entries) >= count)
    if len(entries) != count or any(each["received_sha256"] != each["sha256"] for each in entries):
        raise RuntimeError(f"{count} files were sent, but {len(entries)} protocols were made, or one is damaged.")
    return entries


def span(entries, start="first_request_at"):
    """Seconds from the first file's `start` to the last file's last byte, as the simulator saw them."""
    return max(each["last_byte_at"] for each in entries) - min(each[start] for each in entries)


def submitted_at(site):
    """By file name, in seconds since the epoch. The time is taken before the content is stored."""
    return {each["file_name"]: datetime.fromisoformat(each["created_at"]).timestamp() for each in site.json("files")}
