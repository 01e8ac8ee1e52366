"""What an operator can do to inbound files."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from backoffice.events import record
from backoffice.operations import Batch, Operation
from backoffice.phrases import Phrase, phrase
from inbound.callbacks import hand_on
from inbound.choices import queue
from inbound.models import InboundFile, Status
from inbound.summary import file_event

PERMISSION = "inbound.fetch_inboundfile"
NOT_AT_REST = [
    (Q(status=Status.RECEIVED), phrase("received already")),
    (Q(status=Status.DOWNLOADING), phrase("an attempt is under way")),
]


def _rows(batch: Batch[InboundFile]) -> QuerySet[InboundFile]:
    return InboundFile.objects.filter(pk__in=[file.pk for file in batch.rows])


def _report(batch: Batch[InboundFile], files: list[InboundFile], kind: str, did: Phrase) -> None:
    words = {file.pk: phrase("{name}: {what}.", name=file, what=did) for file in files}
    record(*(file_event(file, kind, words[file.pk], by=batch.by, reason=batch.reason) for file in files))
    for file in files:
        batch.outcome.did(str(file), did)


def _fetch(batch: Batch[InboundFile]) -> None:
    _rows(batch).filter(status=Status.QUEUED).update(download_at=timezone.now(), hand_on=True)
    queue(_rows(batch).exclude(status=Status.QUEUED), hand_on=True, dismissed=False)
    _report(batch, batch.rows, "inbound.queued", phrase("queued for download"))


def _dismiss(batch: Batch[InboundFile]) -> None:
    _rows(batch).filter(status=Status.QUEUED).update(status=Status.WAITING, download_at=None)
    _rows(batch).update(dismissed=True, updated_at=timezone.now())
    _report(batch, batch.rows, "inbound.dismissed", phrase("dismissed"))


def _hand_on(batch: Batch[InboundFile]) -> None:
    routed = hand_on(batch.rows)
    _report(batch, [file for file in batch.rows if file.pk in routed], "inbound.handed_on", phrase("handed on"))
    for file in batch.rows:
        if file.pk not in routed:
            batch.outcome.skip(str(file), phrase("no callback takes it"))


FETCH = Operation(
    model=InboundFile,
    name="fetch",
    label=phrase("Download from STA"),
    permission=PERMISSION,
    skips=NOT_AT_REST,
    warnings=[
        (Q(status=Status.WAITING), phrase("would be marked as received at STA, for colleagues and other tools too"))
    ],
    apply=_fetch,
)
DISMISS = Operation(
    model=InboundFile,
    name="dismiss",
    label=phrase("Dismiss"),
    permission=PERMISSION,
    skips=[*NOT_AT_REST, (Q(dismissed=True), phrase("dismissed already"))],
    warnings=[(Q(status=Status.QUEUED), phrase("would no longer be downloaded"))],
    apply=_dismiss,
)
HAND_ON = Operation(
    model=InboundFile,
    name="hand_on",
    label=phrase("Hand on"),
    permission=PERMISSION,
    skips=[(~Q(status=Status.RECEIVED), phrase("not received"))],
    warnings=[(Q(hand_on=True), phrase("may have been handed on already, and would be again"))],
    apply=_hand_on,
)
