from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter, FilterSet

from backoffice.filters import ChoicesFilter, DayFilter, YesNoFilter, find_by_name
from config_overrides.catalog import VERDICT_HOURS
from outbound.lines import awaiting_approval_now
from outbound.models import FormerProtocol, OutboundFile
from outbound.periods import parse_period
from outbound.statuses import Cause, Status
from staws.filters import AccountFilter, SystemFilter, TypeFilter
from staws.parties import parse_protocol

NO_CAUSE = "none"

type Files = QuerySet[OutboundFile]


def overdue() -> Q:
    limit = timezone.now() - timedelta(hours=VERDICT_HOURS())
    # An imported row may not say when it was sent. No such file has finished, but saying so picks the small index.
    sent_long_ago = Q(transmitted_at__lt=limit) | Q(transmitted_at=None, created_at__lt=limit)
    return sent_long_ago & Q(status__in=[Status.UPLOADED, Status.PROCESSING], completed_at=None)


class OutboundFilter(FilterSet):  # type: ignore[misc]
    search = CharFilter(label=_("Protocol, name, id or checksum"), method="find")
    status = ChoicesFilter(label=_("Status"), choices=Status.choices)
    type = TypeFilter()
    system = SystemFilter("source_system")
    account = AccountFilter()
    since = DayFilter("created_at", "gte", label=_("Submitted from"))
    until = DayFilter("created_at", "lte", label=_("Submitted until"))
    cause = ChoicesFilter(
        label=_("Cause"), choices=[*Cause.choices, (NO_CAUSE, _("No recorded cause"))], method="failed_by"
    )
    period = CharFilter(label=_("Reference period"), method="of_period")
    dismissed = YesNoFilter(Q(status=Status.FAILED, dismissed=True), label=_("Dismissed"))
    awaiting_approval = YesNoFilter(awaiting_approval_now, label=_("Awaiting approval"))
    overdue = YesNoFilter(overdue, label=_("Verdict overdue"))

    def find(self, files: Files, _name: str, text: str) -> Files:
        exact = Q(pk=text.lower()) | Q(checksum=text.lower()) | Q(source_checksum=text.lower())
        if protocol := parse_protocol(text):
            former = list(FormerProtocol.objects.filter(pk=protocol).values_list("file", flat=True))
            exact |= Q(protocol=protocol) | Q(pk__in=former)
        return find_by_name(files, text, exact=exact)

    def failed_by(self, files: Files, _name: str, causes: list[str]) -> Files:
        return files.filter(status=Status.FAILED, cause__in=["" if cause == NO_CAUSE else cause for cause in causes])

    def of_period(self, files: Files, _name: str, text: str) -> Files:
        return files.filter(period=parse_period(text))
