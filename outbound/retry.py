"""A failed upload waits in the retry queue, which only ever returns it to its line."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from backoffice.events import record
from backoffice.operations import perform
from backoffice.phrases import Phrase, Refusal, phrase
from config_overrides.catalog import MAX_RETRIES
from outbound.lines import lock_lines_of
from outbound.models import OutboundFile
from outbound.moves import error_columns, fail, file_event, move
from outbound.requeue import REQUEUE
from outbound.statuses import Cause, Status
from retries import attempts
from retries.handlers import Reminder
from retries.models import ItemType, RetryItem, State
from retries.operations import owner_locks


def attempt_failed(file: OutboundFile, why: Phrase, *, crashed: bool = False, **changes: Any) -> None:
    """Call it in a transaction."""
    count, most = file.retry_count + 1, MAX_RETRIES()
    changes |= {"retry_count": count, "suspect": crashed}
    if file.protocol_open:
        changes["follow_at"] = timezone.now()  # its last bytes may have arrived after all
    if file.stop_request:  # the operator's word comes before any further attempt
        move(file, Status.PENDING, why, kind="put_off", **changes)
        return
    if count >= most:
        words = phrase("It failed {count} times with no progress. {why}", count=count, why=why)
        fail(file, Cause.ATTEMPTS, words, on_sta_word=True, **changes)
    else:
        # A file that had left its line returns at the head, where it was.
        ticket = file.ticket or 0
        words = phrase("Attempt {count} of {most} failed. {why}", count=count, most=most, why=why)
        move(file, Status.RETRYING, words, ticket=ticket, **error_columns(why), **changes)
    item = RetryItem.objects.filter(reference_id=file.pk, item_type=ItemType.UPLOAD).first()
    item = item or RetryItem.objects.create(item_type=ItemType.UPLOAD, reference_id=file.pk, file_type=file.file_type)
    item.retry_count, item.max_retries = count - 1, most
    attempts.failed(item, why)


def _file(item: RetryItem) -> OutboundFile | None:
    return OutboundFile.objects.filter(pk=item.reference_id).select_for_update().first()


def _return_to_line(item: RetryItem, by: str = "", reason: str = "") -> None:
    file = _file(item)
    # Another node may have acted on the item since it was read, and the file may have failed again since.
    if not RetryItem.objects.filter(pk=item.pk, state=item.state, next_retry_at=item.next_retry_at).exists():
        return
    if file and file.status == Status.RETRYING:
        move(file, Status.PENDING, phrase("Back in line for another attempt."), kind="due", by=by, reason=reason)
    else:
        RetryItem.objects.filter(pk=item.pk).update(state=State.DONE, updated_at=timezone.now())


def _retry_now(item: RetryItem, by: str, reason: str) -> None:
    if item.state == State.WAITING:
        _return_to_line(item, by, reason)
        return
    for done, words in perform(REQUEUE, ids=[item.reference_id], by=by, reason=reason).lines():
        if not done:
            raise Refusal(words)


def _discard(item: RetryItem, by: str, reason: str) -> None:
    file = _file(item)
    attempts.close(ItemType.UPLOAD, [item.reference_id], State.DISCARDED)
    if file and file.status == Status.RETRYING:
        fail(file, Cause.DISCARDED, phrase("An operator discarded its retry."), by=by, reason=reason)
    elif file:
        record(file_event(file, "retry_discarded", phrase("An operator discarded its retry."), by=by, reason=reason))


def _lock(file_ids: Sequence[str]) -> None:
    lock_lines_of(file_ids)
    list(OutboundFile.objects.filter(pk__in=file_ids).order_by("pk").select_for_update().values_list("pk"))


owner_locks[ItemType.UPLOAD] = _lock
HANDLER = Reminder(due=_return_to_line, retry_now=_retry_now, discard=_discard)
