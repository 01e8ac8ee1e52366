"""The first rows of an ordered list, without sorting all that match."""

from collections.abc import Iterator
from operator import attrgetter

from django.db.models import Model, QuerySet
from django.db.models.lookups import In


def by_choice[M: Model](rows: QuerySet[M]) -> Iterator[QuerySet[M]]:
    """An index gives one status in order, but not several. So `status IN (…)` becomes a query for each."""
    for condition in rows.query.where.children:
        field = getattr(condition.lhs, "target", None) if isinstance(condition, In) else None
        if isinstance(condition, In) and field and field.choices and isinstance(condition.rhs, list):
            yield from (rows.filter(**{field.name: value}) for value in set(condition.rhs))
            return
    yield rows


def first[M: Model](rows: QuerySet[M], count: int) -> list[M]:
    """`rows` are ordered by columns that all go one way."""
    order, parts = list(map(str, rows.query.order_by)), list(by_choice(rows))
    found = [row for part in parts for row in part[:count]]
    if len(parts) > 1:
        found.sort(key=attrgetter(*(name.lstrip("-") for name in order)), reverse=order[0].startswith("-"))
    return found[:count]
