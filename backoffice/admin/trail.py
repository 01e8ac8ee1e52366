"""The event trail's pages. Nothing here writes."""

import json
import re
from typing import Any

from django.contrib import admin
from django.db import connection
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter, FilterSet

from backoffice.admin.console import ConsoleAdmin, subject_row
from backoffice.admin.lists import suggestions
from backoffice.admin.pages import Button, url_of
from backoffice.filters import DayFilter
from backoffice.models import Event


class KindFilter(CharFilter):  # type: ignore[misc]
    def filter(self, qs: QuerySet[Event], value: str) -> QuerySet[Event]:
        return qs.filter(kind=value.lower()) if value else qs


class EventFilter(FilterSet):  # type: ignore[misc]
    search = CharFilter(label=_("Text, name, protocol or id"), method="find")
    kind = KindFilter(label=_("Kind"))
    by = CharFilter(label=_("Who"), method="done_by")
    subject = CharFilter(label=_("Subject"))
    since = DayFilter("at", "gte", label=_("From"))
    until = DayFilter("at", "lte", label=_("Until"))

    def find(self, events: QuerySet[Event], _name: str, text: str) -> QuerySet[Event]:
        """A subject comes from an index. Anything else reads the whole trail."""
        if Event.objects.filter(subject=text.lower()).exists():
            return events.filter(subject=text.lower())
        found = Q(data__protocol__iexact=text.replace(".", "")) if re.fullmatch("[0-9.]+", text) else Q()
        for column in ("message", "reason", "subject", "by", "data__file_name"):
            found |= Q((f"{column}__icontains", text))
        return events.filter(found)

    def done_by(self, events: QuerySet[Event], _name: str, name: str) -> QuerySet[Event]:
        return events.filter(by=name, by__gt="")  # SQLite uses a partial index only if its condition is repeated


def kinds() -> list[str]:
    """One index seek for each kind, where DISTINCT would read every event."""
    with connection.cursor() as cursor:
        cursor.execute(
            """WITH RECURSIVE kinds(name) AS (
                SELECT MIN(kind) FROM events
                UNION ALL SELECT (SELECT MIN(kind) FROM events WHERE kind > name) FROM kinds WHERE name IS NOT NULL
            ) SELECT name FROM kinds WHERE name IS NOT NULL"""
        )
        return [name for (name,) in cursor.fetchall()]


suggestions[KindFilter] = kinds


@admin.register(Event)
class EventAdmin(ConsoleAdmin[Event]):
    ordering = ["-at", "-id"]
    filter_set = EventFilter
    list_display = ["at", "actor", "about", "brief", "reason"]
    facts = ["at", "actor", "text", "reason", "kind", "subject", "details"]
    exported = ["at", "actor", "kind", "subject", "about", "text", "reason"]

    @admin.display(description=_("who"))
    def actor(self, event: Event) -> str:
        return event.by or gettext("the connector")

    @admin.display(description=_("about"))
    def about(self, event: Event) -> Any:
        return (event.data or {}).get("file_name") or event.subject

    @admin.display(description=_("what happened"))
    def text(self, event: Event) -> str:
        return str(event)

    @admin.display(description=_("what happened"))
    def brief(self, event: Event) -> str:
        return Truncator(str(event)).chars(240)  # a daily summary would fill the screen

    @admin.display(description=_("details"))
    def details(self, event: Event) -> str:
        return json.dumps(event.data, indent=2, ensure_ascii=False) if event.data else ""

    def title(self, row: Event) -> str:
        return gettext("Event %(number)s") % {"number": row.pk}

    def subject(self, row: Event) -> str:
        return f"event:{row.pk}"

    def buttons(self, request: HttpRequest, row: Event) -> list[Button]:
        about = subject_row(request, row.subject)
        return [Button(gettext("Open what it is about"), url_of(about))] if about else []
