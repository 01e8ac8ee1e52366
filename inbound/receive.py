"""The receive job: list, name and download."""

from functools import partial

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from backoffice import quick
from backoffice.leases import Leases, recover
from backoffice.run import Run
from config_overrides.catalog import LEASE_SECONDS, MAX_TRANSFERS
from inbound.discover import Poller
from inbound.download import attempt_failed, download
from inbound.models import InboundFile, Status
from inbound.name import Namer
from staws.link import Links

MAX_FILES = 48

_any_due = quick.any_due(InboundFile, "download_at")


class Downloader:
    """With `alone`, it takes only files whose worker crashed, and is given one turn at a time."""

    def __init__(self, links: Links, *, alone: bool = False) -> None:
        self._links, self._alone = links, alone
        self._leases = Leases(links.run, InboundFile.objects.all(), LEASE_SECONDS)

    def start_due(self) -> None:
        working = len(self._leases.working)
        # Enough to keep every slot busy while others verify and commit, and claimed by the handful.
        most = min(MAX_FILES, 3 * MAX_TRANSFERS())
        if working > most * 2 / 3 or not _any_due() or not (ready := self._links.ready()):
            return
        # The account is written as a sum so that the planner takes the small index on download_at.
        due = InboundFile.objects.alias(owner=F("account_id") + 0).filter(
            download_at__lte=timezone.now(), describe_at=None, suspect=self._alone
        )
        with transaction.atomic():
            files = self._leases.take(
                due.filter(owner__in=ready).order_by("download_at"),
                1 if self._alone else most - working,
                status=Status.DOWNLOADING,
                download_at=None,
            )
        for file in files:
            link = ready[file.account_id]
            file.account = link.account
            self._leases.start(file, partial(download, run=self._links.run, link=link, alone=self._alone))


def receive(run: Run) -> None:
    links = Links(run)
    poller, namer = Poller(links), Namer(links)

    def ask_sta() -> None:
        if not run.ending and (ready := links.ready()):
            poller.start_due(ready)
            namer.start_due(ready)

    run.every(0.5, ask_sta)
    run.look(1, Downloader(links).start_due)
    run.every(2, lambda: recover(InboundFile.objects.all(), partial(attempt_failed, crashed=True)))
