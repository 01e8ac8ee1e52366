"""A list as CSV for Brazilian Excel: semicolons, UTF-8 with its byte-order mark, and day-first times."""

import csv
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone, translation
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from backoffice.admin.columns import Column, columns
from backoffice.admin.lists import list_page, terms
from backoffice.admin.pages import who
from backoffice.admin.paging import batches
from backoffice.events import event, record
from backoffice.phrases import Refusal, phrase
from backoffice.wording import labels

if TYPE_CHECKING:
    from backoffice.admin.console import ConsoleAdmin

# What Excel would run as a formula, or round: it keeps 15 digits of a number.
_NOT_TEXT = re.compile(r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]|\d{16,}$")


def export(pages: ConsoleAdmin[Any], request: HttpRequest) -> HttpResponseBase:
    try:
        rows = pages.matching(request)
    except Refusal:
        return list_page(pages, request)
    table = pages.opts.db_table
    words = phrase(
        "The list {table} was exported. Filter: {terms}",
        table=labels([pages.opts.verbose_name_plural]),
        terms=urlencode(terms(request)) or "-",
    )
    record(event("list.exported", table, words, by=who(request)))
    name = f"{slugify(str(pages.opts.verbose_name_plural))}-{timezone.localdate()}.csv"
    return StreamingHttpResponse(
        _chunks(rows, columns(pages, pages.exported), translation.get_language()),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


def _chunks(rows: QuerySet[Any], shown: list[Column], language: str | None) -> Iterator[str]:
    yield "\ufeff" + _lines([[column.label for column in shown]])
    for batch in batches(rows):
        with translation.override(language):  # the view has returned by now
            lines = _lines([[column.of(row) for column in shown] for row in batch])
        yield lines


def _lines(table: list[list[object]]) -> str:
    text = io.StringIO()
    # All quoted, so that a spreadsheet that splits at commas finds no new cell inside a user's text.
    writer = csv.writer(text, delimiter=";", quoting=csv.QUOTE_ALL)
    writer.writerows([f"'{cell}" if _NOT_TEXT.match(cell) else cell for cell in map(str, row)] for row in table)
    return text.getvalue()
