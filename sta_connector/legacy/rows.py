"""One old row as one of ours. Each function raises a Refusal for a row that it cannot take."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from django.utils import timezone

from backoffice.filters import fold
from backoffice.phrases import Refusal, bounded, phrase, verbatim
from inbound.models import ProcessedProtocol
from outbound.models import OutboundFile
from outbound.moves import error_columns
from outbound.statuses import AT_STA, FINISHED, Cause, Status
from retries.models import ItemType, RetryItem, State
from sta_connector.legacy.source import Row
from staws.parties import parse_protocol

# Older verdicts are taken as they stand: STA may no longer know their protocols, and would refuse whole queries.
RECENT = timedelta(days=30)
NEVER_SENT = phrase("It was imported without its content, and had never been sent. Submit the file again.")
UNFINISHED = phrase("It was imported without its content while being sent. STA is asked whether it arrived.")
MAYBE_SENT = phrase(
    "It was imported without its content or a protocol, but may have been sent. Look in STA Web before submitting it."
)
NO_DESTINATION = phrase("It was imported, and its destination belonged to the old connector.")


def text(row: Row, column: str, *, required: bool = False) -> str:
    value = bounded(row.get(column) or "").strip()
    if required and not value:
        raise Refusal(phrase("its {column} is empty", column=column))
    return value


def _bad(row: Row, column: str) -> Refusal:
    return Refusal(phrase("its {column} cannot be read: {value}", column=column, value=bounded(row.get(column), 80)))


def _number(row: Row, column: str, limit: int = 2**31) -> int:
    value = row.get(column) or 0
    if not isinstance(value, int) or not 0 <= value < limit:
        raise _bad(row, column)
    return value


def _time(row: Row, *columns: str) -> datetime | None:
    """The first that is set. Go writes an unset time as the year 1."""
    for column in columns:
        try:
            value = row.get(column)
            moment = datetime.fromisoformat(value) if value else None
            if moment and moment.year > 1:
                return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except ValueError, TypeError, OverflowError:
            raise _bad(row, column) from None
    return None


def _required_time(row: Row, *columns: str) -> datetime:
    if not (moment := _time(row, *columns)):
        raise Refusal(phrase("its {column} is empty", column=columns[0]))
    return moment


def _protocol(row: Row, *, required: bool = False) -> str:
    written = text(row, "protocol", required=required)
    if written and not parse_protocol(written):
        raise _bad(row, "protocol")
    return parse_protocol(written) or ""


def _state(row: Row) -> dict[str, Any] | None:
    stored = row.get("sta_state") or None
    try:
        state = json.loads(stored) if isinstance(stored, str | bytes) else stored
    except ValueError:
        raise _bad(row, "sta_state") from None
    if state is not None and not isinstance(state, dict):
        raise _bad(row, "sta_state")
    return state and {
        bounded(key): bounded(value)
        for key, value in state.items()
        if value and key not in {"code", "history", "responses"}
    }


def outbound_file(row: Row) -> OutboundFile:
    status, name, error = text(row, "status").lower(), text(row, "file_name", required=True), text(row, "last_error")
    if status not in Status.values:
        raise _bad(row, "status")
    created_at = _required_time(row, "created_at", "updated_at")
    file = OutboundFile(
        id=text(row, "id", required=True).lower(),
        protocol=_protocol(row),
        file_name=name,
        name_key=fold(name),
        file_type=text(row, "file_type", required=True).upper(),
        file_size=_number(row, "file_size", 2**63),
        checksum=text(row, "checksum").lower(),
        source_system=text(row, "source_system").upper(),
        status=status,
        sta_state=_state(row),
        retry_count=_number(row, "retry_count"),
        created_at=created_at,
        updated_at=max(created_at, _required_time(row, "updated_at", "created_at")),
        **(error_columns(verbatim(error)) if error else {}),
    )
    recent = timezone.now() - file.updated_at < RECENT
    if status not in FINISHED and not (file.protocol and status in AT_STA):
        # Without content it can never be sent from here, and in a line it would hold up every file behind it.
        why = UNFINISHED if file.protocol else MAYBE_SENT if status in {Status.UPLOADING, *AT_STA} else NEVER_SENT
        vars(file).update(status=Status.FAILED, cause=Cause.CONTENT, **error_columns(why))
    elif status == Status.FAILED:
        file.cause, file.dismissed = Cause.IMPORTED, not recent
        if not file.protocol:
            vars(file).update(error_columns(phrase("{note} {error}", note=NEVER_SENT, error=error)))
    if file.status in FINISHED:
        file.completed_at = _time(row, "completed_at") or file.updated_at
    if file.protocol and (recent or status not in FINISHED):
        file.follow_at, file.protocol_open = timezone.now(), status != Status.COMPLETED
    return file


def processed_protocol(row: Row) -> ProcessedProtocol:
    at = _time(row, "processed_at") or timezone.now()  # its time matters less than never receiving it again
    return ProcessedProtocol(_protocol(row, required=True), text(row, "system").upper(), text(row, "file_type"), at)


def retry_item(row: Row) -> RetryItem:
    item_type = text(row, "item_type").lower()
    if item_type not in {ItemType.UPLOAD, ItemType.CALLBACK, ItemType.WEBHOOK}:
        raise _bad(row, "item_type")
    payload, upload = row.get("payload") or "{}", item_type == ItemType.UPLOAD
    if isinstance(payload, bytes):
        payload = payload.decode(errors="replace")
    error = text(row, "last_error")
    return RetryItem(
        id=text(row, "id", required=True).lower(),
        item_type=item_type,
        reference_id=text(row, "reference_id").lower(),
        payload=bounded(payload if isinstance(payload, str) else json.dumps(payload), 1024 * 1024),
        retry_count=_number(row, "retry_count"),
        max_retries=_number(row, "max_retries"),
        next_retry_at=_required_time(row, "next_retry_at", "updated_at", "created_at"),
        created_at=_required_time(row, "created_at", "updated_at"),
        updated_at=_required_time(row, "updated_at", "created_at"),
        # A delivery stays in sight, since someone never heard of it. An upload's story goes on in its file.
        state=State.DISCARDED if upload else State.EXHAUSTED,
        lane="" if upload else "endpoint:0",
        **error_columns(verbatim(error) if upload else phrase("{note} {error}", note=NO_DESTINATION, error=error)),
    )
