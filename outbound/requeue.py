"""Put stopped files back in line, at its tail, with fresh attempts."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from django.db.models import Exists, OuterRef, Q

from backoffice.operations import Batch, Operation, Rule
from backoffice.phrases import phrase
from outbound.lines import lock_lines_of, may_have_been_filed_by_hand, next_ticket
from outbound.models import OutboundFile
from outbound.moves import NO_ERROR, NO_PROTOCOL, move, retire_protocols
from outbound.statuses import STOPPED, Cause, Status
from outbound.stop import ATTACHING

_TWIN = (
    OutboundFile.objects.with_content(OuterRef("checksum"), OuterRef("source_checksum"))
    .filter(line=OuterRef("line"))
    .exclude(pk=OuterRef("pk"))
    .live()
)
DUPLICATE = phrase("the same content is in another record that was sent or may yet be")
SKIPS: list[Rule] = [
    (~Q(status__in=[*STOPPED, Status.RETRYING]), phrase("not paused, failed, cancelled or retrying")),
    (Q(has_content=False) | Q(line=None), phrase("it has no stored content")),
    (~Q(stop_request=""), phrase("a stop has been asked for already")),
    ATTACHING,
    # A file that never stopped counting as a duplicate has passed the check already.
    (
        Q(status__in=[Status.FAILED, Status.CANCELLED], protocol_open=False, allow_duplicate=False) & Q(Exists(_TWIN)),
        DUPLICATE,
    ),
]


def _requeue(batch: Batch[OutboundFile]) -> None:
    files, seen = [], set[tuple[int | None, str]]()
    for file in batch.rows:
        hashes = {(file.line_id, checksum) for checksum in file.hashes}
        if hashes & seen and not file.allow_duplicate and not file.protocol_open:
            batch.outcome.skip(str(file), DUPLICATE)
        else:
            files.append(file)
            seen |= hashes
            batch.outcome.did(str(file), phrase("requeued"))
    _rejoin(files + _held_back(files), by=batch.by, reason=batch.reason)


def release_held_back(corrections: list[OutboundFile], *, by: str) -> None:
    _rejoin(_held_back(corrections), by=by, reason="")


def _held_back(files: list[OutboundFile]) -> list[OutboundFile]:
    """The parts that a stopped part held back return with it."""
    filings = {file.filing for file in files if file.filing}
    held = OutboundFile.objects.filter(filing__in=filings, held_back=True, attached_protocol="", stop_request="")
    return list(held.exclude(pk__in=[file.pk for file in files]).select_for_update())


def _rejoin(files: list[OutboundFile], *, by: str, reason: str) -> None:
    for line_id, group in groupby(sorted(files, key=lambda file: file.line_id or 0), lambda file: file.line_id or 0):
        _rejoin_line(line_id, list(group), by=by, reason=reason)


def _rejoin_line(line_id: int, files: list[OutboundFile], *, by: str, reason: str) -> None:
    may_have_been_filed_by_hand([line_id])
    fresh: dict[str, Any] = {"kind": "requeued", "by": by, "reason": reason, "retry_count": 0, **NO_ERROR}
    words = phrase("Requeued.")
    # A retrying file never left its place, and keeps it.
    move([file for file in files if file.status == Status.RETRYING], Status.PENDING, words, **fresh)
    stopped = [file for file in files if file.status in STOPPED]
    fresh["ticket"] = next_ticket(line_id)
    anew = [file for file in stopped if not file.protocol_open]
    retire_protocols(anew)
    move([file for file in stopped if file.protocol_open], Status.PENDING, words, **fresh)
    move(anew, Status.PENDING, words, **fresh, **NO_PROTOCOL)


REQUEUE = Operation(
    model=OutboundFile,
    name="requeue",
    label=phrase("Requeue"),
    permission="outbound.requeue_outboundfile",
    skips=[*SKIPS, (Q(cause=Cause.REJECTED), phrase("BCB rejected it, so it needs a corrected file"))],
    warnings=[(Q(transmitted_at__isnull=False), phrase("reached STA before, and would be transmitted again"))],
    lock_first=lock_lines_of,
    apply=_requeue,
)
RESEND_REJECTED = replace(
    REQUEUE,
    name="resend",
    label=phrase("Resend the same bytes"),
    skips=[(~Q(cause=Cause.REJECTED), phrase("BCB did not reject it")), *SKIPS],
    bulk=False,
)
