"""What is happening now: transfers, what waits behind them, and how much of STA's limits they use."""

from dataclasses import dataclass, field

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.http import HttpRequest
from django.utils.translation import gettext as _

from backoffice.admin.pages import may_view, url_of
from backoffice.models import Leased
from backoffice.wording import digits
from config_overrides.catalog import MAX_TRANSFERS, QUERIES_PER_MINUTE
from inbound import models as inbound
from outbound.models import OutboundFile
from outbound.statuses import Status
from outbound.totals import by_status
from sta_connector.dashboard.concern import Link, capped_count, list_url
from staws.budget import spent_by_institution
from staws.models import Account
from staws.slots import held_by_institution

SHOWN = 8


@dataclass(frozen=True)
class Transfer:
    name: str
    url: str
    file_type: str
    sending: bool
    done: int
    size: int | None  # a listing may not give it


@dataclass
class Activity:
    transfers: list[Transfer] = field(default_factory=list)
    queues: list[Link] = field(default_factory=list)


@dataclass(frozen=True)
class Usage:
    institution: str
    accounts: list[Account]
    slots: int
    max_slots: int
    queries: int
    max_queries: int


def under_way(request: HttpRequest) -> Activity:
    now = Activity()
    if may_view(request, OutboundFile):
        for up in _largest_at_work(OutboundFile.objects.filter(status=Status.UPLOADING)):
            now.transfers.append(Transfer(up.file_name, url_of(up), up.file_type, True, up.progress, up.file_size))
        totals = by_status()
        for label, statuses in [
            (_("In line"), [Status.PENDING, Status.RETRYING]),
            (_("Uploading"), [Status.UPLOADING]),
            (_("Awaiting a verdict"), [Status.UPLOADED, Status.PROCESSING]),
        ]:
            files = sum(totals[status][0] for status in statuses)
            now.queues.append(Link(label, list_url(OutboundFile, status=",".join(statuses)), digits(files)))
    if may_view(request, inbound.InboundFile):
        rows, due = inbound.InboundFile.objects, [inbound.Status.QUEUED, inbound.Status.DOWNLOADING]
        for file in _largest_at_work(rows.filter(status=inbound.Status.DOWNLOADING)):
            progress = file.bytes_received, file.file_size
            now.transfers.append(Transfer(str(file), url_of(file), file.file_type, False, *progress))
        url = list_url(inbound.InboundFile, status=",".join(due))
        now.queues.append(Link(_("To download"), url, capped_count(rows.filter(status__in=due)) or "0"))
    return now


def _largest_at_work[M: Leased](files: QuerySet[M]) -> QuerySet[M]:
    """A dead worker's file keeps its status for a while, but is not moving. Small files are gone before a refresh."""
    return files.filter(lease_expires_at__gt=Now()).order_by("-file_size", "pk")[:SHOWN]


def limits() -> list[Usage]:
    institutions: dict[str, list[Account]] = {}
    for account in Account.objects.all():
        institutions.setdefault(account.institution_id, []).append(account)
    held, spent = held_by_institution(), spent_by_institution()
    return [
        Usage(code, accounts, held.get(code, 0), MAX_TRANSFERS(), spent.get(code, 0), QUERIES_PER_MINUTE())
        for code, accounts in sorted(institutions.items())
    ]
