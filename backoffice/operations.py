"""An operator's action on rows. The admin, the commands and the API all go through `perform`."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from django.db import connection, models, transaction
from django.db.models import Case, Q, QuerySet, Value, When

from backoffice.outcome import Outcome
from backoffice.phrases import Phrase, phrase

BATCH = 1000

type Rule = tuple[Q, Phrase]


@dataclass(frozen=True)
class Batch[M: models.Model]:
    rows: list[M]  # locked, and past every skip
    by: str
    reason: str
    outcome: Outcome


@dataclass(frozen=True, kw_only=True)
class Operation[M: models.Model]:
    model: type[M]
    name: str
    label: Phrase
    permission: str
    # Rules are queries, so that a preview can count them. The first skip that matches is the one reported.
    skips: Sequence[Rule]
    apply: Callable[[Batch[M]], None]
    warnings: Sequence[Rule] = ()  # what a preview must point out about rows that will not be skipped
    skips_for: Callable[[str], Sequence[Rule]] = lambda by: ()  # those that depend on who acts
    lock_first: Callable[[Sequence[Any]], object] = lambda ids: None
    bulk: bool = True

    def rules(self, by: str) -> list[Rule]:
        return [*self.skips, *self.skips_for(by)]

    def judged(self, rows: QuerySet[M], by: str) -> QuerySet[Any]:
        """`rows` with `skip`: the index in `rules` of the reason to skip each, or -1."""
        cases = [When(condition, then=Value(index)) for index, (condition, _) in enumerate(self.rules(by))]
        return rows.annotate(skip=Case(*cases, default=Value(-1)))


def perform[M: models.Model](operation: Operation[M], *, ids: Iterable[Any], by: str, reason: str = "") -> Outcome:
    return perform_batches(((operation, chunk) for chunk in batched(ids, BATCH, strict=False)), by=by, reason=reason)


def perform_batches(batches: Iterable[tuple[Operation[Any], Sequence[Any]]], *, by: str, reason: str) -> Outcome:
    """Short transactions, so that the workers keep going however many rows there are."""
    outcome = Outcome()
    for number, (operation, ids) in enumerate(batches):
        if number:
            let_others_write()
        with transaction.atomic():
            operation.lock_first(ids)
            locked = operation.model._default_manager.filter(pk__in=ids).order_by("pk")
            # Locked before they are judged: under PostgreSQL a statement that waited would judge by an older view.
            found = set(locked.select_for_update().values_list("pk", flat=True))
            rows, rules = [], operation.rules(by)
            for row in operation.judged(locked, by):
                if row.skip < 0:
                    rows.append(row)
                else:
                    outcome.skip(str(row), rules[row.skip][1])
            for missing in set(map(str, ids)) - set(map(str, found)):
                outcome.skip(missing, phrase("not found"))
            if rows:
                operation.apply(Batch(rows, by, reason, outcome))
    return outcome


def let_others_write() -> None:
    """Call between batches. SQLite has no queue for its write lock: a waiter polls for it, at worst every 0.1 s."""
    if connection.vendor == "sqlite":
        time.sleep(0.11)
