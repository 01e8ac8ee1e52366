"""Every job that a node runs, and every chore of the housekeeping job."""

import logging
import time
from datetime import timedelta
from functools import partial

from django import db
from django.conf import settings

from backoffice.chores import Chore, forget_dead_nodes, keep_house
from backoffice.jobs import SILENT_SECONDS, Job
from backoffice.reminders import remind
from backoffice.run import Run
from config_overrides.catalog import REMIND_HOURS
from deadlines.summary import daily_lines
from deadlines.watch import watch_deadlines
from inbound.receive import Downloader, receive
from inbound.responses import filings
from outbound.answers import ours
from outbound.dispatch import Dispatcher, upload
from outbound.follow import follow, follow_now
from outbound.totals import fold_totals
from retries.deliver import Deliveries, deliver
from sta_connector.drop import collect
from sta_connector.logins.sessions import forget_expired_sessions
from sta_connector.retention import prune
from sta_connector.watch.files import watch_deliveries, watch_failures, watch_inbound, watch_waiting
from sta_connector.watch.machine import watch_disk, watch_jobs
from sta_connector.watch.summary import send_summary
from staws.health import watch_outages
from staws.link import Links
from staws.passwords import finish_rotations, watch_passwords
from staws.slots import forget_expired_shares

log = logging.getLogger(__name__)

LOADED_AT = time.monotonic()

filings.ours, filings.answered = ours, follow_now


def watch_everything() -> None:
    for watch in (watch_outages, watch_failures, watch_waiting, watch_inbound, watch_deliveries, watch_disk):
        try:
            watch()
        except db.OperationalError, db.InterfaceError:
            raise
        except Exception:  # one broken watch must not silence the others
            log.exception("%s failed.", watch.__name__)
    remind(every=timedelta(hours=REMIND_HOURS()))
    if time.monotonic() - LOADED_AT > SILENT_SECONDS:  # the other jobs start when this one does
        watch_jobs(JOBS)


def summarise() -> None:
    if time.monotonic() - LOADED_AT > SILENT_SECONDS:  # not before the alerts have caught up with a restart
        send_summary(daily_lines)


CHORES = [
    Chore("alerts", 10, watch_everything),
    Chore("totals", 10, fold_totals),
    Chore("rotations", 10, finish_rotations),
    Chore("passwords", 600, watch_passwords),
    Chore("deadlines", 60, watch_deadlines),
    Chore("summary", 60, summarise),
    *([Chore("drop folder", 1, collect)] if settings.STA_DROP_FOLDER else []),
    Chore("sessions", 3600, forget_expired_sessions),
    Chore("dead nodes", 3600, forget_dead_nodes),
    Chore("expired slots", 3600, forget_expired_shares),
]


def quarantine(run: Run) -> None:
    """Rows whose worker crashed go one at a time in this process, so a poison row takes no other with it."""
    links = Links(run)
    starters = [each.start_due for each in (Dispatcher(links, alone=True), Downloader(links, alone=True))]
    starters.append(Deliveries(run, alone=True).start_due)

    def start_one() -> None:
        for _ in range(len(starters)):
            starters.append(starters.pop(0))
            if not run.busy:
                starters[0]()

    run.look(2, start_one)


JOBS = [
    Job("upload", upload, overlaps=True),
    Job("follow", follow),
    Job("receive", receive, overlaps=True),
    Job("deliver", deliver, overlaps=True),
    Job("quarantine", quarantine),
    Job("housekeeping", partial(keep_house, CHORES)),
    Job("retention", lambda run: prune(by="", stop=lambda: run.ending), daily=True),
]
