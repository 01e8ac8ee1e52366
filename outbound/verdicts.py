"""What STA's word about a protocol does to our record. STA's word wins, and a surprise is an alert.

Call these in a transaction. Each raises Overtaken if the file has changed since it was read.
"""

from datetime import datetime, timedelta
from typing import Any

from django.urls import reverse
from django.utils import timezone

from backoffice.alerts import Trouble, open_alert
from backoffice.events import record
from backoffice.phrases import Phrase, phrase
from outbound.models import OutboundFile
from outbound.moves import NO_PROTOCOL, amend, error_columns, file_event, move, retire_protocols
from outbound.statuses import AT_STA, IN_LINE, STOPPED, Cause, Status
from staws.client import StaFile, State
from staws.client.results import CANCELLED, FINAL, INCOMPLETE, INCONSISTENT, NO_VERDICT, REJECTED, TRANSMITTED

FIRST_QUERY_SECONDS = 1
EXPIRY = timedelta(hours=48)
CAUSES = {REJECTED: Cause.REJECTED, INCONSISTENT: Cause.INCONSISTENT, CANCELLED: Cause.CANCELLED_AT_STA}


def page(file: OutboundFile) -> str:
    return reverse("admin:outbound_outboundfile_change", args=[file.pk])


def surprise(file: OutboundFile, words: Phrase) -> None:
    open_alert("file.surprise", file.pk, Trouble(words, page(file)), one_off=True)


def transmitted(file: OutboundFile) -> None:
    """STA took the last part."""
    late, now = _surprising(file), timezone.now()
    follow_at = now + timedelta(seconds=FIRST_QUERY_SECONDS)
    words = phrase("STA has every byte.")
    move(file, Status.UPLOADED, words, bytes_sent=file.file_size, transmitted_at=now, follow_at=follow_at)
    _report(file, late)


def apply_sta_word(file: OutboundFile, found: StaFile, *, final_state: int | None = None, **changes: Any) -> None:
    """`final_state` is the state at which the file's type counts as completed, if it has one."""
    state, receipt = found.state, found.transmitted
    if file.sta_code in FINAL and state.code not in FINAL:
        return  # a lagging reply never takes a verdict back
    changes["sta_state"] = _as_json(found)
    if state.code in INCOMPLETE:
        if changes["sta_state"] != file.sta_state:
            amend(file, **changes)
    elif state.code == CANCELLED and not receipt:
        _protocol_died(file, found, changes)
    else:
        changes |= {"bytes_sent": file.file_size, "transmitted_at": (receipt and receipt.at) or file.transmitted_at}
        changes["transmitted_at"] = changes["transmitted_at"] or timezone.now()
        _arrived(file, state, _status(file, state.code, final_state), changes)


def _status(file: OutboundFile, code: int, final_state: int | None) -> Status:
    if code in CAUSES:
        return Status.FAILED
    past_its_last = final_state is not None and final_state <= code and code in {20, 25, 30}
    if code in FINAL or past_its_last or file.status == Status.COMPLETED:
        return Status.COMPLETED
    return Status.UPLOADED if code in TRANSMITTED and file.status != Status.PROCESSING else Status.PROCESSING


def _arrived(file: OutboundFile, state: State, to: Status, changes: dict[str, Any]) -> None:
    words = _words(state)
    if to in {Status.COMPLETED, Status.FAILED}:
        changes |= {"protocol_open": False, "follow_at": None}
    if to == Status.FAILED:
        changes |= {"cause": CAUSES[state.code], **error_columns(words)}
    if to == file.status and changes.get("cause", file.cause) == file.cause:
        if any(getattr(file, name) != value for name, value in changes.items()):
            amend(file, **changes)
        return
    unexpected = None if "protocol" in changes else _surprising(file)
    if file.status not in AT_STA and to != Status.UPLOADED and not file.transmitted_at:
        # Subscribers hear that a file was uploaded even when its verdict is the first that we learn of it.
        move(file, Status.UPLOADED, phrase("STA has every byte."), on_sta_word=True, **_identity(changes))
    move(file, to, words, on_sta_word=True, **changes)
    _report(file, unexpected)


def _identity(changes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in changes.items() if name == "protocol"}


def _surprising(file: OutboundFile) -> Phrase | None:
    """What to tell operators if STA now has this file, or has changed its mind about it."""
    if file.stop_request:
        return phrase("The request to stop {name} came too late: STA has every byte.", name=file)
    if file.status == Status.COMPLETED or (file.status in STOPPED and file.transmitted_at):
        return phrase("STA changed its verdict on {name}.", name=file)
    if file.status in STOPPED:
        return phrase("{name} had been stopped here, but STA has every byte. It is being followed.", name=file)
    return None


def _report(file: OutboundFile, unexpected: Phrase | None) -> None:
    if unexpected:
        record(file_event(file, "surprise", unexpected))
        surprise(file, unexpected)


def _protocol_died(file: OutboundFile, found: StaFile, changes: dict[str, Any]) -> None:
    """STA cancelled a protocol that never had every byte."""
    changes |= {"protocol_open": False, "follow_at": None, "transmitted_at": None}
    expired = _expired(file, found)
    words = (
        phrase("Protocol {protocol} expired unfinished.", protocol=file.protocol) if expired else _words(found.state)
    )
    if file.stop_request:
        settle_stop(file, **changes)
    elif expired and file.status in {*IN_LINE, Status.UPLOADED}:
        old = OutboundFile(pk=file.pk, protocol=file.protocol)
        if file.status == Status.PENDING:
            amend(file, **NO_PROTOCOL)
            record(file_event(file, "expired", words))
        else:
            move(file, Status.PENDING, words, kind="expired", ticket=file.ticket or 0, **NO_PROTOCOL)
        retire_protocols([old])
    elif file.status in {Status.CANCELLED, Status.FAILED} or (expired and file.status == Status.PAUSED):
        was_open = file.protocol_open
        amend(file, **changes)
        if was_open:
            record(file_event(file, "expired", words))
    else:
        changes |= {"cause": Cause.CANCELLED_AT_STA, **error_columns(words)}
        move(file, Status.FAILED, words, on_sta_word=True, **changes)


def _expired(file: OutboundFile, found: StaFile) -> bool:
    """Only then is a protocol replaced unasked. Without a history, nothing shows that STA never had the file."""
    if not found.history:
        return False
    made = found.history[0].at if found.history[0].code in INCOMPLETE else file.protocol_at
    return bool(made and found.state.at and found.state.at - made >= EXPIRY)


def settle_stop(file: OutboundFile, **changes: Any) -> None:
    """STA has said that it lacks bytes, so the operator's pause or cancellation holds."""
    request, to = file.request or {}, Status(file.stop_request)
    move(file, to, STOP_WORDS[to], by=request.get("by", ""), reason=request.get("reason", ""), **changes)


STOP_WORDS = {Status.PAUSED: phrase("Paused."), Status.CANCELLED: phrase("Cancelled.")}


def _words(state: State) -> Phrase:
    said = ": ".join(filter(None, [state.description, state.detail]))
    if state.code == NO_VERDICT:
        return phrase("Processed, no verdict (STA state 97): {said}", said=said)
    return phrase("STA state {code}: {said}", code=state.code, said=said)


def _as_json(found: StaFile) -> dict[str, Any]:
    def iso(moment: datetime | None) -> str | None:
        return moment.isoformat() if moment else None

    def reached(code: int) -> str | None:
        return next((iso(state.at) for state in found.history if state.code == code), None)

    state = found.state
    return {
        "transfer_id": found.protocol,
        "external_id": found.protocol,
        "sta_status": state.description,
        "sta_message": state.detail,
        "sta_timestamp": iso(state.at),
        "acknowledged_at": reached(20),
        "delivered_at": reached(25),
        "code": state.code,
        "responses": list(found.responses),
        "history": [
            {"code": each.code, "at": iso(each.at), "description": each.description, "detail": each.detail}
            for each in found.history
        ],
    }
