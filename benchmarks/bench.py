"""What a scenario works with: simulators on the reference link, installations, and files to send."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import psycopg

from staws.simulator import RemoteSimulator
from tests.rig.postgres import free_port, new_database
from tests.rig.site import PASSWORD, ROOT, USER, Site, wait_until

KIB, MIB, GIB = 2**10, 2**20, 2**30
# A model, not a measurement of BCB.
REFERENCE_LINK = {"latency": 0.05, "connect_latency": 0.05, "bandwidth": 8 * MIB}


class Bench(ExitStack):
    """Whatever it starts ends with the scenario."""

    _baselines = {}

    def __init__(self, folder, postgres_url, scale):
        super().__init__()
        self.folder, self._postgres_url, self._scale = folder, postgres_url, scale
        self._numbers = itertools.count()

    def scaled(self, full, *, least=1):
        return max(least, round(full * self._scale))

    @contextmanager
    def apart(self):
        """A bench whose processes and files are gone when the block ends, for steps that fill the disk."""
        with (
            tempfile.TemporaryDirectory(dir=self.folder) as folder,
            Bench(Path(folder), self._postgres_url, self._scale) as own,
        ):
            yield own

    def once(self, key, measure):
        """A baseline uses no database, so one measure of it serves both."""
        if key not in self._baselines:
            self._baselines[key] = measure()
        return self._baselines[key]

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
        if database:
            self.callback(_drop, self._postgres_url, database.rpartition("/")[2])
        return self.enter_context(Site(self.folder / f"site{next(self._numbers)}", sim.url, database)).set_up()

    def serve(self, site, **variables):
        """A running `serve`, with its address at `.url`."""
        port = free_port()
        server = site.start("serve", "--port", port, **variables)
        server.url = f"http://127.0.0.1:{port}"
        wait_until(lambda: "STA answers" in server.log.read_text(), 60, server.log.read_text)
        return server

    def files(self, count, size):
        """Random content, so that no two are duplicates."""
        paths = [self.folder / f"{next(self._numbers)}.bin" for _ in range(count)]
        for path in paths:
            with path.open("wb") as stream:
                for start in range(0, size, MIB):
                    stream.write(os.urandom(min(MIB, size - start)))
        return paths


def _drop(server_url, name):
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def step(name, *arguments, **options):
    """The command line that runs a function of `benchmarks.inside`, and prints its result as JSON."""
    script = f"import json, benchmarks.inside as i; print(json.dumps(i.{name}(*{arguments!r}, **{options!r})))"
    return "shell", "--no-imports", "--command", script


def inside(site, name, *arguments, **options):
    return json.loads(site.run(*step(name, *arguments, **options), timeout=1800).stdout)


def watch(sim, condition, *, every=0.5, seconds=900, direction="outbound"):
    """The ledger's entries, once they meet `condition`. A run that broke a limit of STA's has no figure."""
    deadline = time.monotonic() + seconds
    while True:
        ledger = sim.ledger()
        if ledger["violations"]:
            raise RuntimeError(f"STA's limits were exceeded: {ledger['violations'][0]}")
        if condition(entries := [each for each in ledger["protocols"] if each["direction"] == direction]):
            return entries
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s. The simulator has seen {ledger['requests']}.")
        time.sleep(every)


def arrived(sim, count):
    """The entries of `count` files in the order made, once each has arrived intact under one protocol."""
    # Writing a long ledger holds up the simulator's other requests, so it is asked for rarely.
    every = 0.5 + count / 400
    entries = watch(sim, lambda entries: sum(bool(each["received_sha256"]) for each in entries) >= count, every=every)
    if len(entries) != count or any(each["received_sha256"] != each["sha256"] for each in entries):
        raise RuntimeError(f"{count} files were sent, but {len(entries)} protocols were made, or one is damaged.")
    return entries


def span(entries, start="first_request_at"):
    """Seconds from the first file's `start` to the last file's last byte, as the simulator saw them."""
    return max(each["last_byte_at"] for each in entries) - min(each[start] for each in entries)


def submitted_at(site, *terms):
    """By file name, in seconds since the epoch. The time is taken before the content is stored."""
    return {
        each["file_name"]: datetime.fromisoformat(each["created_at"]).timestamp() for each in site.json("files", *terms)
    }
