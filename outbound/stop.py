"""Pause and cancel. They apply until STA has every byte, so on a file with an open protocol they are requests."""

from collections.abc import Sequence
from functools import partial

from django.db.models import Q
from django.utils import timezone

from backoffice.events import record
from backoffice.operations import Batch, Operation
from backoffice.phrases import bounded, phrase
from outbound.models import HAND_FILED, OutboundFile
from outbound.moves import file_event, move
from outbound.statuses import AT_STA, IN_LINE, Status
from outbound.verdicts import STOP_WORDS

TOO_LATE = (Q(status__in=AT_STA) | Q(transmitted_at__isnull=False), phrase("STA has every byte already"))
ATTACHING = (HAND_FILED, phrase("its attached protocol is being checked with STA"))
DONE = {Status.PAUSED: phrase("paused"), Status.CANCELLED: phrase("cancelled")}
ASKED = {
    Status.PAUSED: phrase("to be paused once STA confirms that it lacks bytes"),
    Status.CANCELLED: phrase("to be cancelled once STA confirms that it lacks bytes"),
}


def stop(files: Sequence[OutboundFile], to: Status, *, by: str, reason: str) -> None:
    """The rows must be locked. Without a protocol no byte can go: a worker commits one only under its lease."""
    move([file for file in files if not file.protocol_open], to, STOP_WORDS[to], by=by, reason=reason)
    asked = [file for file in files if file.protocol_open]
    words = phrase("Asked {what}.", what=ASKED[to])
    move([file for file in asked if file.status == Status.RETRYING], Status.PENDING, words, kind="put_off", by=by)
    now = timezone.now()
    changes = {
        "stop_request": to,
        "request": {"by": by, "reason": bounded(reason)},
        "follow_at": now,
        "updated_at": now,
    }
    OutboundFile.objects.filter(pk__in=[file.pk for file in asked]).update(**changes)
    for file in asked:
        vars(file).update(changes)
    record(*(file_event(file, "stop_requested", words, by=by, reason=reason) for file in asked))


def _apply(to: Status, batch: Batch[OutboundFile]) -> None:
    stop(batch.rows, to, by=batch.by, reason=batch.reason)
    for file in batch.rows:
        batch.outcome.did(str(file), ASKED[to] if file.stop_request else DONE[to])


PAUSE = Operation(
    model=OutboundFile,
    name="pause",
    label=phrase("Pause"),
    permission="outbound.pause_outboundfile",
    skips=[
        TOO_LATE,
        (~Q(status__in=IN_LINE), phrase("not waiting to be sent")),
        (~Q(stop_request=""), phrase("a stop has been asked for already")),
    ],
    apply=partial(_apply, Status.PAUSED),
)
CANCEL = Operation(
    model=OutboundFile,
    name="cancel",
    label=phrase("Cancel"),
    permission="outbound.cancel_outboundfile",
    skips=[
        TOO_LATE,
        (Q(status=Status.CANCELLED), phrase("cancelled already")),
        (Q(stop_request=Status.CANCELLED), phrase("a stop has been asked for already")),
        ATTACHING,
    ],
    apply=partial(_apply, Status.CANCELLED),
)
