from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter, FilterSet

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import Button, Notice
from backoffice.alerts import acknowledge
from backoffice.filters import DayFilter, YesNoFilter
from backoffice.models import Alert
from backoffice.operations import Batch, Operation
from backoffice.phrases import bounded, phrase
from backoffice.wording import badge


def _acknowledge(batch: Batch[Alert]) -> None:
    for alert in batch.rows:
        acknowledge(alert=alert, by=batch.by, note=batch.reason)
        batch.outcome.did(bounded(alert, 80), phrase("acknowledged"))


ACKNOWLEDGE = Operation(
    model=Alert,
    name="acknowledge",
    label=phrase("Acknowledge"),
    permission="backoffice.acknowledge_alert",
    skips=[
        (~Q(closed_at=None), phrase("closed already")),
        (~Q(acknowledged_at=None), phrase("acknowledged already")),
    ],
    apply=_acknowledge,
)


class AlertFilter(FilterSet):  # type: ignore[misc]
    search = CharFilter("message", "icontains", label=_("Text"))
    open = YesNoFilter(Q(closed_at=None), label=_("Still open"))
    acknowledged = YesNoFilter(~Q(acknowledged_at=None), label=_("Acknowledged"))
    kind = CharFilter(label=_("Kind"))
    since = DayFilter("opened_at", "gte", label=_("From"))
    until = DayFilter("opened_at", "lte", label=_("Until"))


@admin.register(Alert)
class AlertAdmin(ConsoleAdmin[Alert]):
    ordering = ["-id"]
    filter_set = AlertFilter
    list_display = ["text", "badge", "opened_at", "closed_at", "acknowledged_by"]
    facts = ["kind", "opened_at", "closed_at", "acknowledged_at", "acknowledged_by", "note"]
    exported = ["text", *facts]
    operations = [ACKNOWLEDGE]

    @admin.display(description=_("alert"))
    def text(self, alert: Alert) -> str:
        return str(alert)

    @admin.display(description=_("state"))
    def badge(self, row: Alert) -> str:
        if row.closed_at:
            return badge("closed", gettext("Closed"))
        return badge("warn", gettext("Acknowledged")) if row.acknowledged_at else badge("bad", gettext("Open"))

    def title(self, row: Alert) -> str:
        return gettext("Alert %(number)s") % {"number": row.pk}

    def subject(self, row: Alert) -> str:
        return f"alert:{row.pk}"

    def notice(self, row: Alert) -> Notice:
        return Notice("" if row.closed_at else "bad", [str(row)])

    def buttons(self, request: HttpRequest, row: Alert) -> list[Button]:
        go = [Button(gettext("Deal with it"), row.link, primary=True)] if row.link else []
        return go + super().buttons(request, row)
