"""What an operation would do to a set of rows. Confirming it touches those rows and no others."""

from collections import Counter
from datetime import timedelta
from itertools import batched
from typing import Any

from django.db.models import Case, Q, QuerySet, Value, When
from django.utils import timezone

from backoffice.models import Preview
from backoffice.operations import BATCH, Operation, perform
from backoffice.outcome import Outcome
from backoffice.phrases import Refusal, phrase

MAX_ROWS = 250_000
LIFE = timedelta(hours=1)
SPENT = phrase("That confirmation was used already, or is over an hour old. Nothing more was done.")


def take(operation: Operation[Any], rows: QuerySet[Any], *, by: str) -> Preview:
    """The rows are later acted on in the order that they have here."""
    if rows.order_by()[MAX_ROWS:].exists():
        why = phrase("{count} rows match. Narrow the filter to {limit} or fewer.", count=rows.count(), limit=MAX_ROWS)
        raise Refusal(why)
    flags = [Case(When(condition, then=Value(1)), default=Value(0)) for condition, _ in operation.warnings]
    ids, warned, skips, warnings = [], [], Counter[int](), Counter[int]()
    for pk, skip, *raised in operation.judged(rows, by).values_list("pk", "skip", *flags):
        if skip >= 0:
            skips[skip] += 1
            continue
        ids.append(pk)
        if any(raised):
            warned.append(pk)
            warnings.update(index for index, flag in enumerate(raised) if flag)
    Preview.objects.filter(made_at__lt=timezone.now() - LIFE).delete()
    rules = operation.rules(by)
    return Preview.objects.create(
        operation=_name(operation),
        by=by,
        ids=ids,
        warned=warned,
        skips=[[count, rules[index][1].dump()] for index, count in skips.most_common()],
        warnings=[[count, operation.warnings[index][1].dump()] for index, count in warnings.most_common()],
    )


def find(operation: Operation[Any], key: str, *, by: str) -> Preview:
    theirs = Preview.objects.filter(operation=_name(operation), by=by, made_at__gte=timezone.now() - LIFE)
    if not key.isprintable() or not (preview := theirs.filter(pk=key).first()):
        raise Refusal(SPENT)
    return preview


def carry_out(operation: Operation[Any], preview: Preview, *, reason: str) -> Outcome:
    if not preview.delete()[0]:  # a double click: the other request has it
        raise Refusal(SPENT)
    changed = _newly_warned(operation, preview)
    outcome = perform(operation, ids=[pk for pk in preview.ids if pk not in changed], by=preview.by, reason=reason)
    for name in changed.values():
        outcome.skip(name, phrase("changed since the preview, and needs a new one"))
    return outcome


def _newly_warned(operation: Operation[Any], preview: Preview) -> dict[Any, str]:
    """Rows that would get a warning which the operator has not seen, such as a file that has reached STA since."""
    if not operation.warnings:
        return {}
    risky = operation.model._default_manager.filter(Q(*(q for q, _ in operation.warnings), _connector=Q.OR))
    unwarned = batched(set(preview.ids) - set(preview.warned), BATCH, strict=False)
    return {row.pk: str(row) for chunk in unwarned for row in risky.filter(pk__in=chunk)}


def _name(operation: Operation[Any]) -> str:
    return f"{operation.model._meta.label_lower}.{operation.name}"
