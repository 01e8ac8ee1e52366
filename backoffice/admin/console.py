"""The ModelAdmin that every table's pages extend.

Rows are never edited in place. A change is an `Operation` (many rows, previewed) or a `Task` (one row, a form), and
each calls the function that a command would.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern, path
from django.utils.text import capfirst
from django_filters import FilterSet

from backoffice.admin.columns import Column, columns
from backoffice.admin.confirm import confirm
from backoffice.admin.export import export
from backoffice.admin.lists import list_page, terms
from backoffice.admin.pages import Button, Notice, View, draw, guarded, may_view, url_of, who
from backoffice.admin.tasks import Task, ask
from backoffice.admin.timeline import MAX_ENTRIES, Entry, events_about
from backoffice.filters import filtered
from backoffice.models import Event
from backoffice.operations import Operation
from backoffice.wording import say


class ConsoleAdmin[M: Model](admin.ModelAdmin[M]):
    """`ordering` is one or two columns that together are unique, and that an index covers."""

    filter_set: type[FilterSet] = FilterSet
    intro: object = ""
    facts: Sequence[str | Column] = ()  # a row's page lists those that have a value
    exported: Sequence[str] = ()
    operations: Sequence[Operation[M]] = ()
    tasks: Sequence[Task[M]] = ()
    list_tasks: Sequence[Task[M]] = ()  # those that start from no row
    # More for a row's page: entries of its timeline, and HTML to go above it.
    stories: Sequence[Callable[[HttpRequest, M], list[Entry]]] = ()
    panels: Sequence[Callable[[HttpRequest, M], str]] = ()

    @classmethod
    def extend(cls, **more: Sequence[object]) -> None:
        """How a higher app adds `tasks`, `facts`, `stories` or `panels` to a lower one's pages."""
        for name, added in more.items():
            setattr(cls, name, [*getattr(cls, name), *added])

    def get_urls(self) -> list[URLPattern]:
        urls = [
            self.route("changelist", self.changelist_view, address=""),
            *(self.route(o.name, partial(confirm, self, o), o.permission) for o in self.operations),
            *(self.route(t.name, partial(ask, t, model=self.model), t.permission) for t in self.list_tasks),
            self.row_route("change", self.row_page),
            *(self.row_route(t.name, partial(self._ask, t), t.permission) for t in self.tasks),
        ]
        return [*urls, self.route("export", partial(export, self))] if self.exported else urls

    def route(self, name: str, view: View, permission: str = "", *, address: str | None = None) -> URLPattern:
        address = f"{name}/" if address is None else address
        full_name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(address, guarded(view, self.model, permission), name=full_name)

    def row_route(
        self, name: str, view: Callable[[HttpRequest, M], HttpResponseBase], permission: str = ""
    ) -> URLPattern:
        def with_row(request: HttpRequest, object_id: str) -> HttpResponseBase:
            if (row := self.get_object(request, object_id)) is None:
                raise Http404
            return view(request, row)

        return self.route(name, with_row, permission, address=f"<path:object_id>/{name}/")

    def _ask(self, task: Task[M], request: HttpRequest, row: M) -> HttpResponse:
        return ask(task, request, self.model, row)

    def parse_id(self, text: str) -> Any:
        try:
            return self.opts.pk.to_python(text) if text and text.isprintable() else None
        except ValidationError:
            return None

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> M | None:
        return self.get_queryset(request).filter(pk=self.parse_id(object_id)).first()

    def matching(self, request: HttpRequest) -> QuerySet[M]:
        """Raises a Refusal for a bad filter."""
        return filtered(self.filter_set, terms(request), self.get_queryset(request))

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return list_page(self, request)

    def list_buttons(self, request: HttpRequest) -> list[Button]:
        allowed = [task for task in self.list_tasks if request.user.has_perm(task.permission)]
        return [Button(task.label, url_of(self.model, task.name), primary=True) for task in allowed]

    def row_page(self, request: HttpRequest, row: M) -> HttpResponse:
        facts = [(column, column.of(row)) for column in columns(self, self.facts)]
        panels = [panel(request, row) for panel in self.panels]
        events = events_about(self.subject(row))
        whole_trail = f"{url_of(Event, 'changelist')}?{urlencode({'subject': self.subject(row)})}"
        return draw(
            request,
            "console/row.html",
            title=self.title(row),
            row=row,
            list_name=capfirst(self.opts.verbose_name_plural),
            list_url=url_of(self.model, "changelist"),
            badge=self.badge(row),
            notice=self.notice(row),
            changing=self.changing(row),
            buttons=self.buttons(request, row),
            facts=[(column, value) for column, value in facts if value != ""],
            panels=panels,
            timeline=sorted(chain(events, *(story(request, row) for story in self.stories)), key=attrgetter("at")),
            whole_trail=len(events) == MAX_ENTRIES and whole_trail,
        )

    def buttons(self, request: HttpRequest, row: M) -> list[Button]:
        """Only what applies to this row, and what this user may do."""
        allowed, itself = request.user.has_perm, self.model._default_manager.filter(pk=row.pk)
        return [
            Button(say(each.label), url_of(self.model, each.name), posts=True)
            for each in self.operations
            if allowed(each.permission) and each.judged(itself, who(request)).filter(skip=-1).exists()
        ] + [
            Button(task.label, url_of(row, task.name), posts=not task.asks)
            for task in self.tasks
            if allowed(task.permission) and task.applies(row)
        ]

    def title(self, row: M) -> str:
        return str(row)

    def badge(self, row: M) -> str:
        return ""

    def notice(self, row: M) -> Notice | None:
        return None

    def changing(self, row: M) -> bool:
        """Whether its page keeps itself current."""
        return False

    def subject(self, row: M) -> str:
        """What the event trail calls the row."""
        return str(row.pk)

    def find_subject(self, request: HttpRequest, subject: str) -> M | None:
        row = self.get_object(request, subject.rpartition(":")[2])
        return row if row and self.subject(row) == subject else None


def subject_row(request: HttpRequest, subject: str) -> Model | None:
    """The row that an event or a delivery is about, if it is still there and this user may see it."""
    for model, pages in admin.site._registry.items():
        if isinstance(pages, ConsoleAdmin) and model is not Event and may_view(request, model):
            row: Model | None = pages.find_subject(request, subject)
            if row:
                return row
    return None
