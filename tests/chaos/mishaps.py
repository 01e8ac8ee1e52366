"""What befalls the clusters, the database and the link."""

import contextlib
import os
import random
import signal
import time
from collections import Counter
from pathlib import Path

from tests.rig.site import group_of


class Mishaps:
    def __init__(self, plan, site, sim, postgres):
        self.seen = Counter()
        self._plan, self._site, self._sim, self._postgres = plan, site, sim, postgres
        self._random = random.Random(plan.seed)
        self._nodes = [self._start() for _ in range(plan.nodes)]

    def befall(self, enough):
        """Deal every mishap in a shuffled order, again and again until `enough` is set, and at least once."""
        deck = [name for name in self._plan.mishaps if self._postgres or name != "restart_database"]
        while deck:
            for name in self._random.sample(deck, len(deck)):
                if len(self.seen) == len(deck) and (enough.is_set() or not self._plan.repeat_mishaps):
                    return
                time.sleep(self._plan.calm_seconds * self._random.uniform(0.5, 1.5))
                getattr(self, name)(self._random.randrange(self._plan.nodes))
                self.seen[name] += 1

    def exited(self):
        return [f"A cluster exited with {node.returncode}." for node in self._nodes if node.poll() is not None]

    def kill_worker(self, index):
        node = self._nodes[index]
        children = [pid for pid in group_of(node) if pid != node.pid]
        for pid in self._random.sample(children, min(3, len(children))):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def kill_node(self, index):
        os.killpg(self._nodes[index].pid, signal.SIGKILL)
        self._nodes[index].wait()
        self._nodes[index] = self._start()

    def freeze(self, index):
        os.killpg(self._nodes[index].pid, signal.SIGSTOP)
        time.sleep(self._plan.lease_seconds * 1.5)
        os.killpg(self._nodes[index].pid, signal.SIGCONT)

    def restart_database(self, _index):
        self._postgres.restart()

    def outage(self, _index):
        self._sim.options.outage = True
        time.sleep(2)
        self._sim.options.outage = False

    def _start(self):
        program = {"program": Path(__file__).with_name("sabotaged.py")} if self._plan.sabotage else {}
        return self._site.start("qcluster", **program)
