from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter, FilterSet

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import Button, url_of
from backoffice.filters import DayFilter
from inbound.models import InboundFile, ProcessedProtocol
from staws.filters import SystemFilter, TypeFilter
from staws.parties import parse_protocol


class ProcessedFilter(FilterSet):  # type: ignore[misc]
    search = CharFilter(label=_("Protocol"), method="find")
    type = TypeFilter()
    system = SystemFilter("system")
    since = DayFilter("processed_at", "gte", label=_("From"))
    until = DayFilter("processed_at", "lte", label=_("Until"))

    def find(self, rows: QuerySet[ProcessedProtocol], _name: str, text: str) -> QuerySet[ProcessedProtocol]:
        return rows.filter(protocol=parse_protocol(text) or text)


@admin.register(ProcessedProtocol)
class ProcessedProtocolAdmin(ConsoleAdmin[ProcessedProtocol]):
    ordering = ["-processed_at", "-protocol"]
    intro = _("These were stored and verified, and are never received again, even after retention removes the file.")
    filter_set = ProcessedFilter
    list_display = ["protocol", "file_type", "system", "processed_at"]
    facts = exported = ["protocol", "file_type", "system", "processed_at"]

    def subject(self, row: ProcessedProtocol) -> str:
        return f"protocol:{row.pk}"

    def buttons(self, request: HttpRequest, row: ProcessedProtocol) -> list[Button]:
        return [Button(gettext("Open the file"), url_of(file)) for file in InboundFile.objects.filter(protocol=row.pk)]
