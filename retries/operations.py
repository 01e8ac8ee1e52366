"""What an operator can do to retry items."""

from collections.abc import Callable, Sequence

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from backoffice.events import event, record
from backoffice.leases import HAS_LEASE
from backoffice.operations import Batch, Operation
from backoffice.phrases import Phrase, Refusal, phrase
from retries.handlers import Reminder, handlers
from retries.models import OPEN, ItemType, RetryItem, State

UNDER_WAY = (HAS_LEASE, phrase("an attempt is under way"))
# By item type, how to lock the rows that items refer to. Workers lock those before the item, so an operator must too.
owner_locks: dict[str, Callable[[Sequence[str]], object]] = {}


def _lock_owners(ids: Sequence[str]) -> None:
    items = list(RetryItem.objects.filter(pk__in=ids).values_list("item_type", "reference_id"))
    for item_type, lock in owner_locks.items():
        lock([reference for its_type, reference in items if its_type == item_type])


def _deliveries(batch: Batch[RetryItem], action: str, did: Phrase) -> list[RetryItem]:
    """Hand reminders to their owners, and return the rest."""
    rest = []
    for item in batch.rows:
        handler = handlers.get(item.item_type)
        try:
            if isinstance(handler, Reminder):
                with transaction.atomic():
                    getattr(handler, action)(item, batch.by, batch.reason)
            else:
                rest.append(item)
        except Refusal as refusal:
            batch.outcome.skip(str(item), refusal.why)
        else:
            batch.outcome.did(str(item), did)
    return rest


def _record(items: Sequence[RetryItem], batch: Batch[RetryItem], kind: str, words: Phrase) -> None:
    record(*(event(kind, i.reference_id, words, by=batch.by, reason=batch.reason, data={"item": i.pk}) for i in items))


def _retry_now(batch: Batch[RetryItem]) -> None:
    items = _deliveries(batch, "retry_now", phrase("to be tried now"))
    rows, now = RetryItem.objects.filter(pk__in=[item.pk for item in items]), timezone.now()
    rows.exclude(state=State.WAITING).update(retry_count=0)
    rows.update(state=State.WAITING, next_retry_at=now, updated_at=now)
    _record(items, batch, "retry.replayed", phrase("A delivery was queued to be tried now."))


def _discard(batch: Batch[RetryItem]) -> None:
    items = _deliveries(batch, "discard", phrase("discarded"))
    RetryItem.objects.filter(pk__in=[item.pk for item in items]).update(
        state=State.DISCARDED, updated_at=timezone.now()
    )
    _record(items, batch, "retry.discarded", phrase("A delivery was discarded."))


RETRY_NOW = Operation(
    model=RetryItem,
    name="retry",
    label=phrase("Retry now"),
    permission="retries.retry_retryitem",
    skips=[UNDER_WAY, (Q(item_type=ItemType.UPLOAD) & ~Q(state__in=OPEN), phrase("its file has moved on"))],
    warnings=[(Q(state=State.DONE), phrase("delivered already, and would be delivered again"))],
    lock_first=_lock_owners,
    apply=_retry_now,
)
DISCARD = Operation(
    model=RetryItem,
    name="discard",
    label=phrase("Discard"),
    permission="retries.discard_retryitem",
    skips=[UNDER_WAY, (~Q(state__in=OPEN), phrase("closed already"))],
    lock_first=_lock_owners,
    apply=_discard,
)
