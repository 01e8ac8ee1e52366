"""What an operation would do to a set of rows. Confirming it touches those rows and no others."""

import json
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import batched
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.db.models import Case, Q, QuerySet, Value, When
from django.utils import timezone

from backoffice.models import Preview, PreviewBatch
from backoffice.operations import BATCH, Operation, perform_batches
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
    Preview.objects.filter(made_at__lt=timezone.now() - LIFE).delete()
    flags = [Case(When(condition, then=Value(1)), default=Value(0)) for condition, _ in operation.warnings]
    judged = operation.judged(rows, by).values_list("pk", "skip", *flags).iterator(BATCH)
    verdicts, warnings, rules = Counter[int](), Counter[int](), operation.rules(by)
    # SQLite cannot write while it reads a view that others have since changed, so the batches wait in a file.
    with TemporaryFile("w+", dir=settings.FILE_UPLOAD_TEMP_DIR) as spool:
        for batch in batched(judged, BATCH, strict=False):
            verdicts.update(skip for _pk, skip, *_raised in batch)
            if going := {pk: raised for pk, skip, *raised in batch if skip < 0}:
                warnings.update(index for raised in going.values() for index, flag in enumerate(raised) if flag)
                print(json.dumps({"ids": list(going), "warned": [pk for pk in going if any(going[pk])]}), file=spool)
        preview = Preview.objects.create(
            operation=_name(operation),
            by=by,
            count=verdicts.pop(-1, 0),
            skips=[[count, rules[index][1].dump()] for index, count in verdicts.most_common()],
            warnings=[[count, operation.warnings[index][1].dump()] for index, count in warnings.most_common()],
        )
        spool.seek(0)
        for line in spool:
            preview.batches.create(**json.loads(line))
    return preview


def first_ids(preview: Preview, count: int) -> list[Any]:
    return [pk for batch in preview.batches.order_by("pk")[:count] for pk in batch.ids][:count]


def find(operation: Operation[Any], key: str, *, by: str) -> Preview:
    theirs = Preview.objects.filter(operation=_name(operation), by=by, made_at__gte=timezone.now() - LIFE)
    if not key.isprintable() or not (preview := theirs.filter(pk=key, confirmed=False).first()):
        raise Refusal(SPENT)
    return preview


def carry_out(operation: Operation[Any], preview: Preview, *, reason: str) -> Outcome:
    # Its life starts again, so that it is not swept away while it is carried out.
    if not Preview.objects.filter(pk=preview.pk, confirmed=False).update(confirmed=True, made_at=timezone.now()):
        raise Refusal(SPENT)  # a double click: the other request has it
    batches = (preview.batches.get(pk=pk) for pk in preview.batches.order_by("pk").values_list("pk", flat=True))
    steps = ((_as_previewed(operation, batch), batch.ids) for batch in batches)
    outcome = perform_batches(steps, by=preview.by, reason=reason)
    preview.delete()
    return outcome


def _as_previewed(operation: Operation[Any], batch: PreviewBatch) -> Operation[Any]:
    """It skips rows with a warning that the operator has not seen, such as a file that has reached STA since."""
    why = phrase("changed since the preview, and needs a new one")
    unseen = [(condition & ~Q(pk__in=batch.warned), why) for condition, _ in operation.warnings]
    return replace(operation, skips=[*operation.skips, *unseen])


def _name(operation: Operation[Any]) -> str:
    return f"{operation.model._meta.label_lower}.{operation.name}"
