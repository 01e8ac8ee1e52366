"""One run of a job.

The job's own thread does all the database work, and work threads do the waiting on the network. So a run needs one
connection however wide it fans out, its threads never queue on SQLite's write lock, and no transaction can stay open
across HTTP.
"""

import functools
import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from django import db
from django.db import transaction

log = logging.getLogger(__name__)

MAX_THREADS = 256
_work_thread = threading.local()


class Interrupted(Exception):
    """The work must stop for now, through no fault of its own."""


def in_job_thread[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Called from a work thread, `function` runs in its job's thread. Anywhere else it is a plain call."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        run: Run | None = getattr(_work_thread, "run", None)
        if run is None:
            return function(*args, **kwargs)
        return run.ask(functools.partial(function, *args, **kwargs))

    return call


def transactional[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """`function` is one transaction, and may be called from a work thread."""
    return in_job_thread(transaction.atomic(function))


@dataclass
class Timer:
    seconds: float
    action: Callable[[], object]
    due: float = 0.0


class Run:
    def __init__(self, *, seconds: float, stopping: threading.Event | None = None) -> None:
        self.stopping = stopping or threading.Event()
        self.busy = 0
        self._deadline = time.monotonic() + seconds
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._timers: list[Timer] = []
        self._looks: list[Timer] = []
        self._endings: list[Callable[[], object]] = []
        self._pool = self.threads(MAX_THREADS)

    @property
    def ending(self) -> bool:
        """No new work starts, and work under way stops at its next natural break."""
        return self.stopping.is_set() or time.monotonic() > self._deadline

    def every(self, seconds: float, action: Callable[[], object]) -> None:
        self._timers.append(Timer(seconds, action))

    def look(self, seconds: float, find_work: Callable[[], object]) -> None:
        """Call `find_work` every so often, and whenever a piece of work ends, until the run is ending."""
        self._looks.append(Timer(seconds, lambda: self.ending or find_work()))

    def look_now(self) -> None:
        for timer in self._looks:
            timer.due = 0

    def at_end(self, action: Callable[[], object]) -> None:
        self._endings.append(action)

    def threads(self, count: int) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(count, initializer=setattr, initargs=(_work_thread, "run", self))

    def spawn(self, work: Callable[[], object], then: Callable[[], object] = lambda: None) -> None:
        """Do `work` on a work thread and `then`, whatever the outcome, on the job's."""

        def finish(outcome: Future[object]) -> None:
            self.busy -= 1
            then()
            error = outcome.exception()
            if error is None:
                self.look_now()
            elif not isinstance(error, Interrupted):
                survive(error)

        self.busy += 1
        self._pool.submit(work).add_done_callback(lambda done: self._calls.put((lambda: finish(done), Future())))

    def ask[R](self, call: Callable[[], R]) -> R:
        answer: Future[R] = Future()
        self._calls.put((call, answer))
        return answer.result()

    def loop(self) -> None:
        while self.busy or not self.ending:
            timers = self._timers + self._looks
            for timer in timers:
                if timer.due <= time.monotonic():
                    timer.due = time.monotonic() + timer.seconds
                    if not self._try(timer.action):
                        timer.due += 1
            self._serve(min([0.5, *(timer.due - time.monotonic() for timer in timers)]))
        for action in self._endings:
            self._try(action)
        self._pool.shutdown()

    def _serve(self, seconds: float) -> None:
        try:
            calls = [self._calls.get(timeout=max(seconds, 0))]
        except queue.Empty:
            return
        calls += [self._calls.get() for _ in range(self._calls.qsize())]
        for call, answer in calls:
            try:
                answer.set_result(call())
            except Exception as error:
                _drop_broken_connection(error)
                answer.set_exception(error)

    def _try(self, action: Callable[[], object]) -> bool:
        try:
            action()
        except Exception as error:
            survive(error)
            return False
        return True


def survive(error: BaseException, what: str = "A job") -> None:
    """A database that is restarting is no bug, so it gets a line and no traceback."""
    if _drop_broken_connection(error):
        log.warning("The database is unavailable: %s", error)
    else:
        log.error("%s met an unexpected error, and will try again.", what, exc_info=error)


def _drop_broken_connection(error: BaseException) -> bool:
    if broken := isinstance(error, db.OperationalError | db.InterfaceError):
        db.connection.close()
    return broken
