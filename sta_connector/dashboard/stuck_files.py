"""Files that will not move until a person acts. Each concern opens the list from which to act."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from backoffice.admin.pages import url_of
from backoffice.wording import brasilia, digits
from config_overrides.catalog import VERDICT_HOURS
from inbound import models as inbound
from inbound.filters import InboundFilter
from outbound.filters import NO_CAUSE, overdue
from outbound.lines import awaiting_approval_now
from outbound.models import OutboundFile
from outbound.statuses import Cause, Status
from outbound.totals import FailureGroup, failure_groups
from sta_connector.dashboard.concern import Concern, Link, capped_count, list_url

TYPES_SHOWN, EXAMPLES = 8, 3
ADVICE: dict[str, object] = {
    Cause.REJECTED: gettext_lazy("Each needs a corrected file: the same content would be rejected again."),
    Cause.INCONSISTENT: gettext_lazy("Check the files, then requeue them."),
    Cause.CANCELLED_AT_STA: gettext_lazy("Requeue them if they are still owed."),
    Cause.REFUSED: gettext_lazy("Mend what STA objects to, then requeue them."),
    Cause.ATTEMPTS: gettext_lazy("Requeue them once the fault has passed."),
    Cause.CONTENT: gettext_lazy("Restore the content and requeue them, or submit them again."),
    Cause.IMPORTED: gettext_lazy("They have no content here. Submit them again if they are still owed."),
    Cause.DISCARDED: gettext_lazy("Requeue them if they are still owed."),
}


def failures() -> Iterator[Concern]:
    by_cause: dict[str, list[FailureGroup]] = {}
    for group in failure_groups():
        by_cause.setdefault(group.cause if group.cause in Cause else "", []).append(group)
    for cause, groups in by_cause.items():
        url = partial(list_url, OutboundFile, status=Status.FAILED, dismissed="no")
        count = digits(sum(group.files for group in groups))
        if not cause:  # written by other SQL
            advice = _("Each file's page has its last error.")
            yield Concern(
                "bad",
                _("Failed with no recorded cause"),
                advice,
                count,
                (),
                Link(_("See failures"), url(cause=NO_CAUSE)),
            )
            continue
        types = [Link(g.file_type, url(cause=cause, type=g.file_type), digits(g.files)) for g in groups[:TYPES_SHOWN]]
        if more := len(groups) - len(types):
            types.append(Link(ngettext("%d more type", "%d more types", more) % more, url(cause=cause)))
        action = Link(_("Review and correct") if cause == Cause.REJECTED else _("Review and requeue"), url(cause=cause))
        yield Concern("bad", str(Cause(cause).label), str(ADVICE[cause]), count, types, action)


def overdue_verdicts() -> Iterator[Concern]:
    hours, at_sta = VERDICT_HOURS(), [Status.UPLOADED, Status.PROCESSING]
    late = OutboundFile.objects.filter(overdue()).order_by("transmitted_at")
    if count := capped_count(late):
        # A query for each status reads the index in order, where one for both would sort them all.
        files = [file for status in at_sta for file in late.filter(status=status)[:EXAMPLES]]
        oldest = sorted(files, key=_sent_at)[:EXAMPLES]
        yield Concern(
            "warn",
            ngettext("No verdict after %d hour", "No verdict after %d hours", hours) % hours,
            _("They are still followed. Ask BCB about them, and do not send them again."),
            count,
            [Link(file.file_name, url_of(file), brasilia(_sent_at(file))) for file in oldest],
            Link(_("See files at STA"), list_url(OutboundFile, overdue="yes")),
        )


def _sent_at(file: OutboundFile) -> datetime:
    return file.transmitted_at or file.created_at


def held() -> Iterator[Concern]:
    if count := capped_count(OutboundFile.objects.filter(awaiting_approval_now())):
        advice = _("They are sent once someone other than their submitter approves them.")
        action = Link(_("Review and approve"), list_url(OutboundFile, awaiting_approval="yes"))
        yield Concern("warn", _("Awaiting approval"), advice, count, action=action)
    if count := capped_count(OutboundFile.objects.filter(status=Status.PAUSED)):
        action = Link(_("Review and requeue"), list_url(OutboundFile, status=Status.PAUSED))
        yield Concern("warn", _("Paused files"), _("They are not sent until requeued."), count, action=action)


def not_received() -> Iterator[Concern]:
    for tone, title, advice, terms in [
        (
            "bad",
            _("Inbound files whose download failed"),
            _("Their downloads are tried again by themselves. Each file's page says what went wrong."),
            {"failing": "yes"},
        ),
        (
            "bad",
            _("Inbound files no longer at STA"),
            _("They were gone before they could be downloaded. Ask their sender, or dismiss them."),
            {"status": inbound.Status.GONE, "dismissed": "no"},
        ),
        (
            "warn",
            _("Inbound files that nobody has fetched"),
            _("They wait at STA. Fetch those that are yours, and dismiss the rest."),
            {"status": inbound.Status.WAITING, "dismissed": "no"},
        ),
    ]:
        if count := capped_count(InboundFilter(terms, inbound.InboundFile.objects.all()).qs):
            yield Concern(tone, title, advice, count, action=Link(_("Review"), list_url(inbound.InboundFile, **terms)))
