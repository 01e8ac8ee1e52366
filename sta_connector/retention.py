"""Remove what has outlived `retention.days`, and content that no row names."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from backoffice.events import event, record
from backoffice.operations import BATCH, let_others_write
from backoffice.phrases import phrase
from backoffice.sweep import sweep, sweep_uploads
from config_overrides.catalog import RETENTION_DAYS
from inbound import models as inbound
from inbound import tidy as received
from outbound import models as outbound
from outbound import tidy
from retries.models import RetryItem, State


@dataclass(frozen=True)
class Kept:
    """A table under retention. Its rows have `created_at`."""

    name: str
    expired: Callable[[datetime], QuerySet[Any]]
    remove: Callable[[Sequence[Any], str], object]


KEPT = [
    Kept(
        "outbound files",
        tidy.expired,
        lambda files, by: tidy.remove(files, "pruned", phrase("Removed by retention"), by=by),
    ),
    Kept("inbound files", received.expired, received.remove),
    Kept(
        "closed retry items",
        lambda cutoff: RetryItem.objects.filter(
            state__in=[State.DONE, State.DISCARDED], created_at__lt=cutoff, updated_at__lt=cutoff
        ),
        lambda items, _by: RetryItem.objects.filter(pk__in=[item.pk for item in items]).delete(),
    ),
]
STORES: dict[str, QuerySet[Any]] = {
    outbound.CONTENT: outbound.OutboundFile.objects.all(),
    inbound.CONTENT: inbound.InboundFile.objects.all(),
}


def prune(*, by: str, dry_run: bool = False, stop: Callable[[], bool] = lambda: False) -> Counter[str]:
    """How many of each thing were removed, or would be."""
    cutoff = timezone.now() - timedelta(days=RETENTION_DAYS())
    counts = Counter[str]()
    for kept in KEPT:
        counts[kept.name] = kept.expired(cutoff).count() if dry_run else _remove(kept, cutoff, by, stop)
    counts["stray contents"] = sum(
        sweep(kind, rows, by=by, dry_run=dry_run, stop=stop) for kind, rows in STORES.items()
    )
    counts["broken uploads"] = sweep_uploads(dry_run=dry_run)
    if counts.total() and not dry_run:
        words = phrase("Retention removed {count} items.", count=counts.total())
        record(event("retention.pruned", "retention", words, by=by, data=dict(counts)))
    return counts


def _remove(kept: Kept, cutoff: datetime, by: str, stop: Callable[[], bool]) -> int:
    removed, onward = 0, Q()
    while not stop():
        with transaction.atomic():
            due = kept.expired(cutoff).filter(onward).order_by("created_at")
            if not (rows := list(due.select_for_update(skip_locked=True, of=["self"])[:BATCH])):
                break
            kept.remove(rows, by)
        # Rows that must stay are passed once, not at every batch.
        removed, onward = removed + len(rows), Q(created_at__gte=rows[-1].created_at)
        let_others_write()
    return removed
