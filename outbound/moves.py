"""Change a file's status: a conditional UPDATE, in one transaction with its event and its retry row."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from backoffice import quick
from backoffice.events import event, record
from backoffice.leases import RELEASED
from backoffice.models import Event
from backoffice.phrases import Phrase
from outbound.models import FormerProtocol, OutboundFile
from outbound.statuses import AT_STA, FINISHED, IN_LINE, Cause, Status, allowed
from retries import attempts
from retries.models import ItemType

NO_ERROR: dict[str, Any] = {"last_error": "", "error": None}
NO_PROTOCOL: dict[str, Any] = {
    "protocol": "",
    "protocol_at": None,
    "protocol_open": False,
    "follow_at": None,
    "transmitted_at": None,
    "sta_state": None,
    "bytes_sent": 0,
}


class Overtaken(Exception):
    """Someone else changed the file first, so nothing was written."""


def file_event(file: OutboundFile, kind: str, words: Phrase, *, by: str = "", reason: str = "") -> Event:
    """Its data is what a webhook tells, and what remains when the file is gone."""
    keys = ("id", "protocol", "file_name", "file_type", "file_size", "checksum", "status", "account_id")
    data = {key: getattr(file, key) for key in keys}
    if file.status == Status.FAILED:
        data |= {"cause": file.cause, "error": file.last_error}
    return event(f"file.{kind}", file.pk, words, by=by, reason=reason, data=data)


def error_columns(why: Phrase) -> dict[str, Any]:
    return {"last_error": str(why), "error": why.dump()}


def amend(file: OutboundFile, **changes: Any) -> None:
    """Change anything but the status."""
    if not quick.update(OutboundFile, file.as_read, changes):
        raise Overtaken
    vars(file).update(changes)


def move(
    files: OutboundFile | Sequence[OutboundFile],
    to: Status,
    words: Phrase,
    *,
    kind: str = "",
    by: str = "",
    reason: str = "",
    on_sta_word: bool = False,
    **changes: Any,
) -> None:
    """Move one file if it is still as it was read, or several whose rows the caller has locked."""
    several = [files] if isinstance(files, OutboundFile) else files
    for file in several:
        if not allowed(file.status, to, on_sta_word=on_sta_word):
            raise ValueError(f"A file cannot go from {file.status} to {to}.")
    changes = _implied(to) | changes
    had_retry = [file.pk for file in several if file.status in {Status.RETRYING, Status.FAILED}]
    with transaction.atomic(savepoint=False):
        if isinstance(files, OutboundFile):
            moved = quick.update(OutboundFile, files.as_read, changes)
        else:
            moved = len(files) and OutboundFile.objects.filter(pk__in=[file.pk for file in files]).update(**changes)
        if moved:
            for file in several:
                vars(file).update(changes)
            if had_retry:
                attempts.close(ItemType.UPLOAD, had_retry)
            record(*(file_event(file, kind or to, words, by=by, reason=reason) for file in several))
    # Raised out here, so that a caller's larger transaction can carry on.
    if several and not moved:
        raise Overtaken


def fail(file: OutboundFile, cause: Cause, why: Phrase, **options: Any) -> None:
    move(file, Status.FAILED, why, cause=cause, **error_columns(why), **options)


def retire_protocols(files: Sequence[OutboundFile]) -> None:
    """Call it in the transaction that takes their protocols away."""
    FormerProtocol.objects.bulk_create(
        (
            FormerProtocol(file.protocol, file_id=file.pk, follow_at=timezone.now() if file.protocol_open else None)
            for file in files
            if file.protocol
        ),
        ignore_conflicts=True,
    )


def _implied(to: Status) -> dict[str, Any]:
    now = timezone.now()
    columns: dict[str, Any] = {"status": to, "updated_at": now, "completed_at": now if to in FINISHED else None}
    columns |= {"cause": "", "dismissed": False, "held_back": False, **RELEASED}
    if to not in IN_LINE:
        columns |= {"ticket": None, "stop_request": ""}
    if to in AT_STA:
        columns |= {"suspect": False, **NO_ERROR}
    return columns
