"""Every job that a node runs, and every chore of the housekeeping job."""

from functools import partial

from backoffice.chores import Chore, forget_dead_nodes, keep_house
from backoffice.jobs import Job
from backoffice.run import Run
from inbound.receive import Downloader, receive
from inbound.responses import filings
from outbound.answers import ours
from outbound.dispatch import Dispatcher, upload
from outbound.follow import follow, follow_now
from retries.deliver import Deliveries, deliver
from sta_connector.retention import prune
from staws.health import watch_outages
from staws.link import Links
from staws.slots import forget_expired_shares

filings.ours, filings.answered = ours, follow_now

CHORES = [
    Chore("outages", 5, watch_outages),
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
    Job("upload", upload),
    Job("follow", follow),
    Job("receive", receive),
    Job("deliver", deliver),
    Job("quarantine", quarantine),
    Job("housekeeping", partial(keep_house, CHORES)),
    Job("retention", lambda run: prune(by="", stop=lambda: run.ending), daily=True),
]
