"""A list's page. Its query parameters are the keys of its FilterSet."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from django_filters import Filter

from backoffice.admin import paging
from backoffice.admin.columns import columns
from backoffice.admin.pages import Button, draw, url_of
from backoffice.filters import DayFilter
from backoffice.phrases import Refusal
from backoffice.wording import say

if TYPE_CHECKING:
    from backoffice.admin.console import ConsoleAdmin

# The values to offer for a class of filter whose values are rows. The app that has the rows registers them.
suggestions: dict[type[Filter], Callable[[], Iterable[str]]] = {}


@dataclass(frozen=True)
class Control:
    name: str
    label: object
    value: str
    choices: list[tuple[str, object]]
    suggestions: Iterable[str]
    is_day: bool


def terms(request: HttpRequest) -> dict[str, str]:
    """A repeated key is a list of values. `q` is what Django's own lists call the search."""
    return {
        "search" if key == "q" else key: joined
        for key, values in request.GET.lists()
        if key not in {"after", "before"} and (joined := ",".join(filter(None, values)))
    }


def list_page(pages: ConsoleAdmin[Any], request: HttpRequest) -> HttpResponse:
    page, error, query = paging.Page[Any]([], 0, "", ""), "", urlencode(terms(request))
    try:
        rows = pages.matching(request)
        page = paging.page(rows, after=request.GET.get("after", ""), before=request.GET.get("before", ""))
    except Refusal as refusal:
        error = say(refusal.why)
    shown = columns(pages, pages.list_display)
    return draw(
        request,
        "console/list.html",
        status=400 if error else 200,
        title=capfirst(pages.opts.verbose_name_plural),
        opts=pages.opts,
        intro=pages.intro,
        error=error,
        query=query,
        page=page,
        cap=paging.COUNT_CAP,
        controls=list(_controls(pages, terms(request))),
        columns=shown,
        rows=[(row, url_of(row), [(column.name, column.of(row)) for column in shown]) for row in page.rows],
        buttons=pages.list_buttons(request),
        export=pages.exported and not error and url_of(pages.model, "export"),
        actions=[
            Button(say(each.label), url_of(pages.model, each.name))
            for each in pages.operations
            if each.bulk and request.user.has_perm(each.permission)
        ],
    )


def _controls(pages: ConsoleAdmin[Any], given: dict[str, str]) -> Iterator[Control]:
    for name, each in pages.filter_set.base_filters.items():
        value, choices = given.get(name, ""), list(each.extra.get("choices", ()))
        if choices and value and value not in (labels := dict(choices)):  # several at once, from a link
            choices.append((value, ", ".join(str(labels.get(one, one)) for one in value.split(","))))
        offered = suggestions.get(type(each), list)()
        yield Control(name, each.label, value, choices, offered, isinstance(each, DayFilter))
