"""Write down how an attempt went, and when the next is due. Call these in a transaction."""

import random
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from backoffice import quick
from backoffice.leases import RELEASED
from backoffice.phrases import Phrase
from config_overrides.catalog import FIRST_DELAY_SECONDS
from retries.backoff import backoff
from retries.models import OPEN, Attempt, ItemType, RetryItem, State

LONGEST_WAIT = 12 * 3600


def delay_after(attempt: int, *, longest: float = LONGEST_WAIT) -> timedelta:
    return timedelta(seconds=backoff(attempt, first=FIRST_DELAY_SECONDS(), longest=longest, jitter=random.random()))


def succeeded(item: RetryItem, what: Phrase) -> None:
    # Even if the item was discarded or taken over meanwhile: it did arrive.
    done = {"state": State.DONE, "suspect": False, "last_error": "", "error": None, "updated_at": timezone.now()}
    if quick.update(RetryItem, {"id": item.pk}, done | RELEASED):
        quick.insert([Attempt(item_id=item.pk, succeeded=True, words=what.dump())])


def failed(
    item: RetryItem, why: Phrase, *, not_before: float = 0, for_good: bool = False, crashed: bool = False
) -> None:
    count, now = item.retry_count + 1, timezone.now()
    if RetryItem.objects.filter(pk=item.pk, lease_token=item.lease_token).update(
        state=State.EXHAUSTED if for_good or count >= item.max_retries else State.WAITING,
        retry_count=count,
        max_retries=item.max_retries,
        next_retry_at=now + max(delay_after(count), timedelta(seconds=min(not_before, 2 * LONGEST_WAIT))),
        last_error=str(why),
        error=why.dump(),
        suspect=crashed,
        updated_at=now,
        **RELEASED,
    ):
        Attempt.objects.create(item_id=item.pk, succeeded=False, words=why.dump())


def close(item_type: str, reference_ids: Sequence[str], state: State = State.DONE) -> None:
    # The other conditions stay out of the WHERE clause, or SQLite may prefer their indexes and read every open row.
    rows = RetryItem.objects.filter(reference_id__in=reference_ids).values_list("pk", "item_type", "state")
    if still_open := [pk for pk, its_type, its_state in rows if its_type == item_type and its_state in OPEN]:
        RetryItem.objects.filter(pk__in=still_open).update(state=state, updated_at=timezone.now())


def undelivered() -> Exists:
    """A condition on a file's row: a callback or a webhook has yet to tell of it."""
    items = RetryItem.objects.filter(reference_id=OuterRef("pk")).exclude(item_type=ItemType.UPLOAD)
    return Exists(items.exclude(state__in=[State.DONE, State.DISCARDED]))


def forget(reference_ids: Sequence[str]) -> None:
    """Their files are gone. A delivery that is still owed stays: its payload is all that it needs."""
    theirs = RetryItem.objects.filter(reference_id__in=reference_ids).values_list("pk", "item_type", "state")
    if spent := [pk for pk, item_type, state in theirs if item_type == ItemType.UPLOAD or state not in OPEN]:
        RetryItem.objects.filter(pk__in=spent).only("pk").delete()
