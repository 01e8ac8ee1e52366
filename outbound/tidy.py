"""Dismiss, clear and prune: the ways that a finished file leaves the operators' sight."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q, QuerySet

from backoffice import content
from backoffice.events import record
from backoffice.operations import Batch, Operation
from backoffice.phrases import Phrase, phrase
from outbound.models import OutboundFile, any_protocol_open
from outbound.moves import file_event
from outbound.statuses import STOPPED, Status
from outbound.stop import ATTACHING
from retries.attempts import forget, undelivered

STILL_OPEN = any_protocol_open()


def remove(files: Sequence[OutboundFile], kind: str, what: Phrase, *, by: str, reason: str = "") -> None:
    """The rows must be locked."""
    events = []
    for file in files:
        words = phrase(
            "{what}: {name}, protocol {protocol}, SHA-256 {checksum}.",
            what=what,
            name=file,
            protocol=file.protocol or "-",
            checksum=file.checksum,
        )
        events.append(file_event(file, kind, words, by=by, reason=reason))
    record(*events)
    ids = [file.pk for file in files]
    forget(ids)
    OutboundFile.objects.filter(pk__in=ids).only("pk").delete()
    content.remove_on_commit([file.path for file in files if file.has_content])


def expired(cutoff: datetime) -> QuerySet[OutboundFile]:
    """What retention may remove. A file is never changed before it is made, so `created_at` lets an index serve."""
    old = OutboundFile.objects.filter(status=Status.COMPLETED, created_at__lt=cutoff, updated_at__lt=cutoff)
    return old.exclude(undelivered()).exclude(STILL_OPEN)


def _dismiss(batch: Batch[OutboundFile]) -> None:
    OutboundFile.objects.filter(pk__in=[file.pk for file in batch.rows]).update(dismissed=True)
    record(*(file_event(f, "dismissed", phrase("Dismissed."), by=batch.by, reason=batch.reason) for f in batch.rows))
    for file in batch.rows:
        batch.outcome.did(str(file), phrase("dismissed"))


def _clear(batch: Batch[OutboundFile]) -> None:
    remove(batch.rows, "cleared", phrase("Cleared"), by=batch.by, reason=batch.reason)
    for file in batch.rows:
        batch.outcome.did(str(file), phrase("cleared"))


DISMISS = Operation(
    model=OutboundFile,
    name="dismiss",
    label=phrase("Dismiss"),
    permission="outbound.dismiss_outboundfile",
    skips=[(~Q(status=Status.FAILED), phrase("not failed")), (Q(dismissed=True), phrase("dismissed already"))],
    apply=_dismiss,
)
CLEAR = Operation(
    model=OutboundFile,
    name="clear",
    label=phrase("Clear"),
    permission="outbound.clear_outboundfile",
    skips=[
        (~Q(status__in=STOPPED), phrase("not paused, cancelled or failed")),
        (STILL_OPEN, phrase("its protocol is still open at STA")),
        ATTACHING,
    ],
    warnings=[(Q(has_content=True), phrase("would be deleted for good, with the stored content"))],
    apply=_clear,
)
