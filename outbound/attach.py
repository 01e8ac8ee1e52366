"""An operator says that a waiting file was sent in STA Web, and under which protocol."""

from django.db import transaction
from django.utils import timezone

from backoffice.events import record
from backoffice.phrases import Phrase, Refusal, phrase
from outbound.adopt import adopt, held, sent_by, tell
from outbound.models import OutboundFile
from outbound.moves import amend, file_event
from outbound.statuses import AT_STA, IN_LINE, Status
from outbound.stop import stop
from staws.client import StaFile
from staws.client.results import CANCELLED
from staws.describe import Described
from staws.parties import parse_protocol


@transaction.atomic
def attach(*, file_id: str, protocol: str, by: str, reason: str = "", other_bytes: bool = False) -> None:
    """It holds the record at once, even while STA is down. `other_bytes` accepts a hash unlike the record's."""
    number = parse_protocol(protocol)
    if number is None:
        raise Refusal(phrase("“{text}” is not a protocol number.", text=protocol))
    file = OutboundFile.objects.select_for_update().filter(pk=file_id, account__isnull=False).first()
    if file is None:
        raise Refusal(phrase("There is no file with the id {id}.", id=file_id))
    if file.status in AT_STA or file.transmitted_at:
        raise Refusal(phrase("STA has this file already, under protocol {protocol}.", protocol=file.protocol))
    if held([number]):
        raise Refusal(phrase("A record holds protocol {protocol} already.", protocol=number))
    if file.status in IN_LINE and not file.stop_request:
        stop([file], Status.PAUSED, by=by, reason=reason)
    request = {"by": by, "reason": reason, "other_bytes": other_bytes}
    now = timezone.now()
    amend(file, attached_protocol=number, request=request, follow_at=now, updated_at=now)
    words = phrase("Protocol {protocol} was attached, to be checked with STA.", protocol=number)
    record(file_event(file, "attached", words, by=by, reason=reason))


def check_attached(file: OutboundFile, described: Described, final_state: int | None) -> None:
    protocol = file.attached_protocol
    found = described.files.get(protocol)
    # Our worker has yet to stop, or the person is still uploading.
    if file.lease_token or (found and not found.transmitted and found.state.code != CANCELLED):
        if file.follow_at is None:  # the record's own protocol has just ended
            amend(file, follow_at=timezone.now())
        return
    why = described.refused.get(protocol) or _mismatch(file, found)
    if found and not why:
        adopt(file, found, final_state)
        return
    amend(file, attached_protocol="", follow_at=timezone.now() if file.protocol_open else None)
    tell(file, phrase("Protocol {protocol} was not attached to {name}. {why}", protocol=protocol, name=file, why=why))


def _mismatch(file: OutboundFile, found: StaFile | None) -> Phrase | None:
    if file.transmitted_at:
        return phrase("STA has this file already, under protocol {protocol}.", protocol=file.protocol)
    if not found or not file.account or not sent_by(found, file.account):
        return phrase("STA does not show it as a whole file that this institution sent.")
    if file.file_type not in {found.file_type, found.document_code}:
        return phrase("It is of type {type}.", type=found.file_type)
    if held([found.protocol]):
        return phrase("A record holds protocol {protocol} already.", protocol=found.protocol)
    if found.sha256 not in {file.checksum, file.source_checksum} and not (file.request or {}).get("other_bytes"):
        return phrase("Its content ({name}) differs. If that is expected, attach it again and say so.", name=found.name)
    return None
