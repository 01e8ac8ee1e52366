"""The retry queue's pages."""

from django.contrib import admin
from django.db.models import CharField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Cast, Concat
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter, FilterSet

from backoffice.admin.console import ConsoleAdmin, subject_row
from backoffice.admin.pages import Button, Notice, unless_stopped, url_of
from backoffice.admin.timeline import MAX_ENTRIES, Entry
from backoffice.filters import ChoicesFilter, DayFilter
from backoffice.models import Event
from backoffice.wording import badge, brasilia, say
from retries.admin.trying import FROM_THE_QUEUE
from retries.models import Attempt, Endpoint, ItemType, RetryItem, State
from retries.operations import DISCARD, RETRY_NOW

type Items = QuerySet[RetryItem]


class RetryFilter(FilterSet):  # type: ignore[misc]
    search = CharFilter(label=_("Id of the item or of its file"), method="find")
    state = ChoicesFilter(label=_("State"), choices=State.choices)
    type = ChoicesFilter("item_type", label=_("Type"), choices=ItemType.choices)
    endpoint = CharFilter(label=_("Endpoint"), method="going_to")
    since = DayFilter("created_at", "gte", label=_("From"))
    until = DayFilter("created_at", "lte", label=_("Until"))

    def find(self, items: Items, _name: str, text: str) -> Items:
        return items.filter(Q(pk=text.lower()) | Q(reference_id=text.lower()))

    def going_to(self, items: Items, _name: str, name: str) -> Items:
        return items.filter(lane__in=[each.lane for each in Endpoint.objects.filter(name__iexact=name)])


def _entries(attempts: QuerySet[Attempt], *, linked: bool) -> list[Entry]:
    return [
        Entry(
            each.at,
            f"{each.item.get_item_type_display()}: {say(each.words)}",
            tone="good" if each.succeeded else "warn",
            url=url_of(each.item) if linked else "",
        )
        for each in attempts.select_related("item").order_by("-id")[:MAX_ENTRIES]
    ]


def deliveries(subject: str) -> list[Entry]:
    """Attempts to tell other systems of something. An upload's own attempts are in its file's events already."""
    items = RetryItem.objects.filter(reference_id=subject).exclude(item_type=ItemType.UPLOAD)
    return _entries(Attempt.objects.filter(item__in=items), linked=True)


@admin.register(RetryItem)
class RetryItemAdmin(ConsoleAdmin[RetryItem]):
    ordering = ["-created_at", "-id"]
    filter_set = RetryFilter
    list_display = ["item_type", "about", "badge", "tries", "due", "text", "created_at"]
    facts = ["item_type", "about", "target", "tries", "due", "created_at", "updated_at", "id", "payload"]
    exported = ["id", "item_type", "reference_id", "about", "target", "state", "retry_count", "text", "created_at"]
    operations = [RETRY_NOW, DISCARD]
    list_tasks = FROM_THE_QUEUE
    stories = [lambda request, item: _entries(item.attempts.all(), linked=False)]

    def get_queryset(self, request: HttpRequest) -> Items:
        # The trail names the file without this app knowing its table.
        named = Event.objects.filter(subject=OuterRef("reference_id")).order_by("-id").values("data")
        lanes = Endpoint.objects.alias(its_lane=Concat(Value("endpoint:"), Cast("pk", CharField())))
        goes_to = lanes.filter(its_lane=OuterRef("lane")).values("name")
        told = named.filter(data__has_key="file_name")
        return super().get_queryset(request).annotate(told=Subquery(told[:1]), goes_to=Subquery(goes_to[:1]))

    @admin.display(description=_("about"))
    def about(self, item: RetryItem) -> str:
        told = vars(item)["told"] or {}
        return told.get("file_name") or told.get("protocol") or item.reference_id

    @admin.display(description=_("endpoint"))
    def target(self, item: RetryItem) -> str:
        return vars(item)["goes_to"] or ""

    @admin.display(description=_("state"))
    def badge(self, row: RetryItem) -> str:
        return badge(row.state, row.get_state_display())

    @admin.display(description=_("failed attempts"))
    def tries(self, item: RetryItem) -> str:
        return f"{item.retry_count} / {item.max_retries}"

    @admin.display(description=_("next attempt"))
    def due(self, item: RetryItem) -> str:
        return brasilia(item.next_retry_at) if item.state == State.WAITING else ""

    @admin.display(description=_("last error"))
    def text(self, item: RetryItem) -> str:
        return say(item.error) or item.last_error or ""

    def title(self, row: RetryItem) -> str:
        return f"{row.get_item_type_display()}: {self.about(row)}"

    def notice(self, row: RetryItem) -> Notice | None:
        if row.state == State.WAITING:
            words = gettext("The next attempt is at %(time)s.") % {"time": self.due(row)}
            return unless_stopped("deliver", Notice("warn", [words, self.text(row)]))
        if row.state == State.EXHAUSTED:
            return Notice("bad", [gettext("It is not tried again unless an operator retries it."), self.text(row)])
        return None

    def changing(self, row: RetryItem) -> bool:
        return row.state == State.WAITING

    def buttons(self, request: HttpRequest, row: RetryItem) -> list[Button]:
        about = subject_row(request, row.reference_id)
        there = [Button(gettext("Open what it is about"), url_of(about))] if about else []
        return super().buttons(request, row) + there
