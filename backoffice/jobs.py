"""The jobs that django-q2 runs. Our tables hold all their state, so a task may be lost or doubled without harm."""

import fcntl
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.db.models.functions import Now
from django_q.models import Schedule

from backoffice.leases import from_now
from backoffice.models import Heartbeat
from backoffice.run import Run

TASK = "backoffice.jobs.run_job"
BEAT_SECONDS = 5
SILENT_SECONDS = 60


@dataclass(frozen=True)
class Job:
    name: str
    # A resident job sets up its timers here, and its run then lasts for the time budget. A daily job does its work.
    work: Callable[[Run], object]
    daily: bool = False
    # Its next run may start while this one waits for its last transfers, which can take minutes.
    overlaps: bool = False


@dataclass
class Node:
    """One `qcluster`. Its processes inherit this object when they fork."""

    name: str
    locks: Path
    jobs: Sequence[Job]
    stopping: threading.Event = field(default_factory=threading.Event)
    in_job: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def turn(self, job: Job) -> Iterator[bool]:
        """Whether this node is free to run the job. The kernel frees the lock of a killed worker at once."""
        with (self.locks / job.name).open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield False
            else:
                yield True


this_node: Node | None = None


def run_job(name: str) -> None:
    node = this_node
    job = node and next((job for job in node.jobs if job.name == name), None)
    if not node or not job:
        return
    with node.in_job, ExitStack() as turn:
        if not turn.enter_context(node.turn(job)):
            return
        run = Run(seconds=settings.STA_JOB_SECONDS, stopping=node.stopping)
        job.work(run)
        if not job.daily:
            run.every(BEAT_SECONDS, lambda: _beat(node, job))
            if job.overlaps:
                run.every(0.5, lambda: turn.close() if run.ending else None)
            run.loop()


def _beat(node: Node, job: Job) -> None:
    if not Heartbeat.objects.filter(node=node.name, job=job.name).update(beat_at=Now()):
        Heartbeat.objects.create(node=node.name, job=job.name, beat_at=Now())


def running() -> set[str]:
    """The resident jobs that some node is running."""
    return set(Heartbeat.objects.filter(beat_at__gt=from_now(-SILENT_SECONDS)).values_list("job", flat=True))


def install_schedules(jobs: Sequence[Job]) -> None:
    """Code owns the schedules, since one bad row would stop them all."""
    Schedule.objects.exclude(name__in=[job.name for job in jobs]).delete()
    for job in jobs:
        timing = {"schedule_type": Schedule.DAILY} if job.daily else {"schedule_type": Schedule.MINUTES, "minutes": 5}
        Schedule.objects.update_or_create(
            name=job.name, defaults={"func": TASK, "args": repr((job.name,)), "repeats": -1, **timing}
        )
