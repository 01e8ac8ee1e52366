"""Pages that start at a row's key, so that the last costs what the first does and new rows shift none."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.core import signing
from django.db.models import Model, QuerySet

from backoffice.ordering import by_choice, first, order_of, past
from backoffice.phrases import Refusal, phrase

PAGE = 50
COUNT_CAP = 1000


@dataclass(frozen=True)
class Page[M: Model]:
    rows: list[M]
    count: int  # of all that match, and at most one past COUNT_CAP
    before: str  # the cursors of its neighbours, or empty
    after: str

    @property
    def capped(self) -> bool:
        return self.count > COUNT_CAP


def page[M: Model](rows: QuerySet[M], *, after: str = "", before: str = "") -> Page[M]:
    """`rows` are ordered by one or two columns that together are unique."""
    onward = rows.order_by(*flipped(rows)) if before else rows
    if start := before or after:
        try:
            onward = past(onward, signing.loads(start, salt=rows.model._meta.label))
        except signing.BadSignature:
            raise Refusal(phrase("That is not a page of this list.")) from None
    found = first(onward, PAGE + 1)
    more, shown = len(found) > PAGE, found[:PAGE][:: -1 if before else 1]
    count = _capped_count(rows) if more or start else len(shown)
    earlier, later = (more, True) if before else (bool(after), more)
    return Page(
        shown,
        count,
        before=cursor(rows, shown[0]) if shown and earlier else "",
        after=cursor(rows, shown[-1]) if shown and later else "",
    )


def _capped_count(rows: QuerySet[Any]) -> int:
    return min(COUNT_CAP + 1, sum(part.values("pk")[: COUNT_CAP + 1].count() for part in by_choice(rows)))


def cursor[M: Model](rows: QuerySet[M], row: M) -> str:
    return signing.dumps([str(value) for value in _key(rows, row)], salt=rows.model._meta.label)


def batches[M: Model](rows: QuerySet[M], size: int = 2000) -> Iterator[list[M]]:
    """Every row. No query stays open between batches, however slowly they are read."""
    rest = rows
    while batch := first(rest, size):
        yield batch
        rest = past(rows, _key(rows, batch[-1]))


def flipped(rows: QuerySet[Any]) -> list[str]:
    return [name[1:] if name.startswith("-") else f"-{name}" for name in order_of(rows)]


def _key[M: Model](rows: QuerySet[M], row: M) -> list[object]:
    return [getattr(row, name.lstrip("-")) for name in order_of(rows)]
