"""The first rows of an ordered list, without sorting all that match."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from django.db.models import Model, Q, QuerySet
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
    order, parts = order_of(rows), list(by_choice(rows))
    found = [row for part in parts for row in part[:count]]
    if len(parts) > 1:
        found.sort(key=attrgetter(*(name.lstrip("-") for name in order)), reverse=order[0].startswith("-"))
    return found[:count]


def order_of(rows: QuerySet[Any]) -> list[str]:
    return list(map(str, rows.query.order_by))


def past[M: Model](rows: QuerySet[M], key: Sequence[object]) -> QuerySet[M]:
    """The rows after `key`, which has a value for each of their one or two ordering columns."""
    beyond = [
        (f"{name[1:]}__lt" if name.startswith("-") else f"{name}__gt", value)
        for name, value in zip(order_of(rows), key, strict=True)
    ]
    # The first condition is implied by the second, but it is the one that an index can seek to.
    return rows.filter(Q((f"{beyond[0][0]}e", key[0])), Q(*beyond, _connector=Q.OR))
