from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter, FilterSet

from backoffice.filters import ChoicesFilter, DayFilter, YesNoFilter, find_by_name
from inbound.models import InboundFile, Status
from staws.accounts import find_account, with_sisters
from staws.filters import SystemFilter, TypeFilter
from staws.parties import parse_protocol

type Files = QuerySet[InboundFile]


class InboundFilter(FilterSet):  # type: ignore[misc]
    search = CharFilter(label=_("Protocol, name, id or checksum"), method="find")
    status = ChoicesFilter(label=_("Status"), choices=Status.choices)
    type = TypeFilter()
    system = SystemFilter("system")
    account = CharFilter(label=_("Account"), method="of_institution")
    since = DayFilter("available_at", "gte", label=_("Available from"))
    until = DayFilter("available_at", "lte", label=_("Available until"))
    dismissed = YesNoFilter(Q(dismissed=True), label=_("Dismissed"))
    failing = YesNoFilter(Q(status__in=[Status.QUEUED, Status.DOWNLOADING], retry_count__gt=0), label=_("Failing"))

    def find(self, files: Files, _name: str, text: str) -> Files:
        """A protocol finds the responses to it too."""
        exact = Q(pk=text.lower()) | Q(checksum=text.lower())
        if protocol := parse_protocol(text):
            exact |= Q(protocol=protocol) | Q(origin=protocol)
        return find_by_name(files, text, exact=exact)

    def of_institution(self, files: Files, _name: str, text: str) -> Files:
        return files.filter(account__in=with_sisters(find_account(text)))
