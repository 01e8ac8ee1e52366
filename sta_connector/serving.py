"""The web server and the workers as one service: if either ends, so does the other."""

import contextlib
import gc
import logging
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from django import db
from django.conf import settings
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

STOP_SECONDS = 9
SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}


class WebLog(Logger):  # type: ignore[misc]
    """gunicorn's own messages go through our log, and so in its format."""

    def setup(self, cfg: object) -> None:
        self.error_log.propagate = True


class WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, application: object, options: Mapping[str, Any]) -> None:
        self._application, self._options = application, options
        super().__init__()

    def load_config(self) -> None:
        # Threads, so that a long upload holds no process; and bodies stream, so one can be refused unread.
        fixed: dict[str, Any] = {"worker_class": "gthread", "threads": 8, "graceful_timeout": 5}
        fixed |= {"logger_class": WebLog, "control_socket_disable": True, "limit_request_line": 8190}
        for name, value in {**fixed, **self._options}.items():
            self.cfg.set(name, value)

    def load(self) -> object:
        return self._application


def prepare_to_fork() -> None:
    logging.getLogger("backoffice.events").setLevel(settings.STA_LOG_LEVEL)
    get_resolver().url_patterns  # noqa: B018 (loaded once here, and then shared by every process)


def stop_when_closed(descriptor: int) -> None:
    """Send this process SIGTERM once the other end of a pipe is closed, as it is when its owner dies."""

    def watch() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        while os.read(descriptor, 4096):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def supervise(parts: Mapping[str, Callable[[], object]], *, until_closed: int | None = None) -> str | None:
    """Run each part in a process until a signal comes, or one ends. The name of that one is returned."""
    db.connections.close_all()
    gc.freeze()  # the children then share these pages instead of copying them
    lifeline, ours = os.pipe()
    children = {_fork(part, lifeline, ours): name for name, part in parts.items()}
    signals: list[int] = []
    for number in SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, lambda number, _frame: signals.append(number))
    if until_closed is not None:
        stop_when_closed(until_closed)
    ended = None
    while not signals and not (ended := children.pop(_reap(), None)):
        time.sleep(0.25)
    died = None if signals else ended
    for pid in children:
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while children and time.monotonic() < deadline:
        if not children.pop(_reap(), None):
            time.sleep(0.05)
    for pid in children:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
    return died


def _reap() -> int:
    return os.waitpid(-1, os.WNOHANG)[0]


def _fork(part: Callable[[], object], lifeline: int, parents_end: int) -> int:
    if pid := os.fork():
        return pid
    code = 1
    try:
        os.setpgid(0, 0)  # so that Ctrl-C reaches the supervisor alone, and a part can be ended whole
        os.close(parents_end)
        stop_when_closed(lifeline)
        part()
        code = 0
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(code)
