"""Stopped workers cannot report themselves, so the web server watches them, and sends the alert if they cannot."""

import threading
import time
from datetime import timedelta

from django import db

from backoffice.jobs import SILENT_SECONDS
from backoffice.reminders import remind
from backoffice.run import Run, survive
from config_overrides.catalog import REMIND_HOURS
from retries.deliver import deliver
from sta_connector.jobs import JOBS
from sta_connector.watch.machine import watch_jobs

EVERY_SECONDS = 20


def look_once(seconds: float = EVERY_SECONDS) -> None:
    stopped = watch_jobs(JOBS)
    if "housekeeping" in stopped:
        remind(every=timedelta(hours=REMIND_HOURS()))
    if "deliver" in stopped:
        run = Run(seconds=seconds)
        deliver(run)
        run.loop()


def start_watchdog() -> None:
    def watch() -> None:
        time.sleep(SILENT_SECONDS)  # the workers start when the web server does
        while True:
            try:
                look_once()
            except Exception as error:
                survive(error, "The watch on the workers")
            finally:
                db.connection.close()
            time.sleep(EVERY_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
