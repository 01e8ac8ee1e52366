"""The receive job: list, name and download."""

from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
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
from staws.models import Account

MAX_FILES = 192


def _due(now: datetime) -> QuerySet[InboundFile]:
    return InboundFile.objects.filter(download_at__lte=now, describe_at=None).order_by("download_at")


_accounts_with_work = quick.prepared(
    lambda: (
        Account.objects.alias(oldest=Subquery(_due(quick.NOW).filter(account=OuterRef("pk")).values("download_at")[:1]))
        .filter(oldest__isnull=False)
        .order_by("oldest")
        .values_list("pk")
    )
)


class Downloader:
    """With `alone`, it takes only files whose worker crashed, and is given one turn at a time."""

    def __init__(self, links: Links, *, alone: bool = False) -> None:
        self._links, self._alone = links, alone
        self._leases = Leases(links.run, InboundFile.objects.all(), LEASE_SECONDS)

    def start_due(self) -> None:
        for (pk,) in _accounts_with_work():
            if (link := self._links.ready().get(pk)) and (room := self._room(link.account)) > 0:
                with transaction.atomic():
                    due = _due(timezone.now()).filter(account=pk, suspect=self._alone)
                    files = self._leases.take(due, room, status=Status.DOWNLOADING, download_at=None)
                for file in files:
                    file.account = link.account
                    self._leases.start(file, partial(download, run=self._links.run, link=link, alone=self._alone))

    def _room(self, account: Account) -> int:
        """Enough to keep the institution's slots busy while others verify and commit, and claimed by the handful."""
        working = self._leases.working.values()
        theirs = sum(file.account.institution_id == account.institution_id for file in working)
        wanted = 3 * MAX_TRANSFERS() - theirs if theirs <= 2 * MAX_TRANSFERS() else 0
        return min(wanted, (1 if self._alone else MAX_FILES) - len(working))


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
