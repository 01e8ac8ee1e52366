"""What needs a person, worst first, as far as this user may see."""

from collections.abc import Callable, Iterator

from django.db.models import Model
from django.http import HttpRequest

from backoffice.admin.pages import may_view
from backoffice.models import Alert
from inbound.models import InboundFile
from outbound.models import OutboundFile
from sta_connector.dashboard import stoppages, stuck_files
from sta_connector.dashboard.alerts import open_alerts
from sta_connector.dashboard.blocks import alerts_in_blocks
from sta_connector.dashboard.concern import Concern
from staws.accounts import HALTED
from staws.models import Account, FileType

# Each source, with the model that one must be allowed to view, and the kinds of alert that would only repeat it.
SOURCES: list[tuple[Callable[[], Iterator[Concern]], type[Model], list[str]]] = [
    (stoppages.accounts, Account, [HALTED, "account.outage"]),
    (stoppages.mailboxes, Account, ["inbound.unlisted"]),
    (stoppages.paused_types, FileType, []),
    (stuck_files.failures, OutboundFile, ["files.failed"]),
    (stuck_files.overdue_verdicts, OutboundFile, ["files.no_verdict"]),
    (stuck_files.held, OutboundFile, ["files.unapproved"]),
    (stuck_files.not_received, InboundFile, ["inbound.failing", "inbound.gone"]),
]


def concerns(request: HttpRequest) -> list[Concern]:
    found, repeats = list(stoppages.workers()), ["jobs.stopped", *alerts_in_blocks(request)]
    for source, model, kinds in SOURCES:
        if may_view(request, model):
            found += source()
            repeats += kinds
    if may_view(request, Alert):
        found += open_alerts(but=repeats)
    return sorted(found, key=lambda concern: concern.tone != "bad")


def sees_all(request: HttpRequest) -> bool:
    """Otherwise an empty list is no all-clear."""
    return may_view(request, Alert) and all(may_view(request, model) for _, model, _ in SOURCES)
