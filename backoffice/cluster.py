"""Start a django-q2 cluster, keep every resident job running on it, and stop it in bounded time."""

import contextlib
import gc
import logging
import multiprocessing
import os
import random
import select
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from django import db
from django_q.cluster import Cluster
from django_q.conf import Conf
from django_q.tasks import async_task

from backoffice import jobs
from backoffice.jobs import Job, Node
from backoffice.models import Heartbeat

log = logging.getLogger(__name__)

STOP_SECONDS = 6
# A worker killed while it waits on django-q2's queue leaves the queue locked, and only a new cluster cures that.
WEDGED_SECONDS = 15


class Lifeline:
    """Ties the cluster's processes to this one. django-q2 tells no task of a stop, and leaves orphans on SIGKILL."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._ends: list[int] = []
        os.register_at_fork(after_in_child=self._watch)

    def tie(self) -> None:
        # Each pipe reads as ended once its writers are gone: this process for the first, its children for the second.
        self._parent_gone, parent = os.pipe()
        self._children_gone, self._child = os.pipe()
        self._ends = [parent]

    def cut(self) -> None:
        os.close(self._ends.pop())
        os.close(self._child)
        select.select([self._children_gone], [], [], STOP_SECONDS + 1)
        os.close(self._children_gone)
        os.close(self._parent_gone)

    def _watch(self) -> None:
        while self._ends:
            os.close(self._ends.pop())
        threading.Thread(target=self._end_with_parent, daemon=True).start()

    def _end_with_parent(self) -> None:
        os.read(self._parent_gone, 1)
        self._node.stopping.set()
        self._node.in_job.acquire(timeout=STOP_SECONDS)
        os._exit(0)


def run_cluster(to_run: Sequence[Job]) -> None:
    """Returns after SIGTERM or SIGINT."""
    multiprocessing.set_start_method("fork", force=True)
    Conf.WORKERS = len(to_run) + 2  # no job waits behind another, or behind its own last run
    with tempfile.TemporaryDirectory(prefix="sta-node-") as locks:
        node = jobs.this_node = Node(f"{socket.gethostname()}:{os.getpid()}", Path(locks), to_run)
        lifeline = Lifeline(node)
        cluster = Cluster()
        signals: list[int] = []
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, _frame: signals.append(number))
        while not signals:
            db.connections.close_all()
            gc.freeze()  # the workers then share these pages instead of copying them
            lifeline.tie()
            try:
                cluster.start()
                _keep_jobs_running(node, cluster, signals)
            finally:
                lifeline.cut()
                cluster.sentinel.join(1)
        with contextlib.suppress(db.Error):
            Heartbeat.objects.filter(node=node.name).delete()


def _keep_jobs_running(node: Node, cluster: Cluster, signals: list[int]) -> None:
    """Each node wakes its own missing jobs until it has them, so no other node can swallow a wake."""
    unwoken = [job for job in node.jobs if job.daily]
    whole_at = time.monotonic()
    while not signals:
        missing = [job for job in node.jobs if not job.daily and not _running(node, job)]
        try:
            # Resident jobs first: they are the ones that somebody is waiting for.
            for job in missing or unwoken:
                async_task(jobs.TASK, job.name)
            if not missing:
                unwoken, whole_at = [], time.monotonic()
        except db.Error as error:
            log.warning("The database is unavailable: %s", error)
            db.connection.close()
            whole_at = time.monotonic()
        if not cluster.sentinel.is_alive() or time.monotonic() - whole_at > WEDGED_SECONDS:
            log.error("The workers stopped taking jobs, so they are being restarted.")
            return
        # Uneven pauses keep one node from always polling just ahead of the others.
        time.sleep(Conf.POLL * random.uniform(1.5, 3))


def _running(node: Node, job: Job) -> bool:
    with node.turn(job) as free:
        return not free
