"""When someone filed in STA Web while our record waited, follow their protocol instead of sending the file again."""

import contextlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import Min, Q
from django.utils import timezone

from backoffice.alerts import Trouble, close_alert, open_alert
from backoffice.events import record
from backoffice.filters import fold
from backoffice.phrases import Phrase, Refusal, phrase
from backoffice.run import in_job_thread, transactional
from config_overrides.catalog import HAND_CHECK_SECONDS
from outbound.lines import WAITING, Turn
from outbound.models import FormerProtocol, Line, OutboundFile
from outbound.moves import Overtaken, amend, file_event, move, retire_protocols
from outbound.statuses import AT_STA, IN_LINE, Status
from outbound.stop import stop
from outbound.verdicts import apply_sta_word, page
from staws.budget import Purpose
from staws.client import Client, Failure, StaError, StaFile
from staws.client.calls import MAX_PROTOCOLS
from staws.client.results import CANCELLED, INBOUND
from staws.describe import Described
from staws.link import Link
from staws.models import Account
from staws.parties import parse_protocol

ALERT = "file.by_hand"
CLOCKS_DIFFER = timedelta(minutes=2)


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
    if _held([number]):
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
    current = OutboundFile.objects.as_read(file).filter(attached_protocol=protocol).select_for_update()
    found = described.files.get(protocol)
    if file.lease_token or not current.exists():
        return
    if found and not found.transmitted and found.state.code != CANCELLED:
        return  # the person may still be uploading it
    why = described.refused.get(protocol) or _mismatch(file, found)
    if found and not why:
        _adopt(file, found, final_state)
        return
    amend(file, attached_protocol="", follow_at=timezone.now() if file.protocol_open else None)
    _tell(file, phrase("Protocol {protocol} was not attached to {name}. {why}", protocol=protocol, name=file, why=why))


def _mismatch(file: OutboundFile, found: StaFile | None) -> Phrase | None:
    if file.transmitted_at:
        return phrase("STA has this file already, under protocol {protocol}.", protocol=file.protocol)
    if not found or not file.account or not _sent_by(found, file.account):
        return phrase("STA does not show it as a whole file that this institution sent.")
    if file.file_type not in {found.file_type, found.document_code}:
        return phrase("It is of type {type}.", type=found.file_type)
    if _held([found.protocol]):
        return phrase("A record holds protocol {protocol} already.", protocol=found.protocol)
    if found.sha256 not in {file.checksum, file.source_checksum} and not (file.request or {}).get("other_bytes"):
        return phrase("Its content ({name}) differs. If that is expected, attach it again and say so.", name=found.name)
    return None


def _last_check(turn: Turn, account: Account) -> datetime | None:
    """None unless the line has kept moving since."""
    long_ago = timezone.now() - timedelta(seconds=HAND_CHECK_SECONDS())
    stood_still_until = max(filter(None, [long_ago, account.resumed_at, turn.policy.resumed_at]))
    return turn.line.checked_at if turn.line.checked_at and turn.line.checked_at >= stood_still_until else None


def check_due(file: OutboundFile, turn: Turn, account: Account) -> bool:
    waited = (timezone.now() - file.created_at).total_seconds()
    return waited > HAND_CHECK_SECONDS() and not _last_check(turn, account)


def check_line(file: OutboundFile, turn: Turn, link: Link) -> None:
    """Before a file that waited long goes, ask STA what the institution sent of that type meanwhile.

    Raises Overtaken if `file` itself turns out to have been sent.
    """
    began, last = timezone.now(), _last_check(turn, link.account)
    if check_due(file, turn, link.account):
        strangers: list[StaFile] = []
        for sent in _sent_since(link, file.file_type, _earliest(turn.line) - CLOCKS_DIFFER):
            strangers += _not_ours([each for each in sent if _sent_by(each, link.account)])
        still_to_go = _match(file, turn, strangers)
        _checked(turn.line, began)
        if not still_to_go:
            raise Overtaken
    elif last and (began - last).total_seconds() > HAND_CHECK_SECONDS() / 10:
        _checked(turn.line, began)  # one check serves a line for as long as it keeps moving


@in_job_thread
def _checked(line: Line, at: datetime) -> None:
    # A file that rejoined the line meanwhile was not compared.
    Line.objects.filter(pk=line.pk, rejoins=line.rejoins).update(checked_at=at)


@in_job_thread
def _earliest(line: Line) -> datetime:
    oldest: datetime = WAITING.filter(line=line).aggregate(at=Min("created_at", default=timezone.now()))["at"]
    return max(oldest, line.checked_at - timedelta(seconds=HAND_CHECK_SECONDS())) if line.checked_at else oldest


def _sent_since(link: Link, file_type: str, since: datetime) -> Iterator[list[StaFile]]:
    search = partial(Client.search, detail="COMPL", file_type=file_type, limit=MAX_PROTOCOLS)
    since = since.replace(microsecond=0)
    try:
        while True:
            yield (found := link.query(Purpose.RESUME, partial(search, changed_from=since, order="DH_ASC")))
            if len(found) < MAX_PROTOCOLS:
                return
            last = max(each.current.at or since for each in found).replace(microsecond=0)
            if last <= since:  # a whole page within one second, which is the finest that STA pages by
                second = partial(search, changed_from=since, changed_until=since + timedelta(seconds=1))
                for order in ("PROT_ASC", "PROT_DESC"):
                    yield link.query(Purpose.RESUME, partial(second, order=order))
            since = max(last, since + timedelta(seconds=1)) if last <= since else last
    except StaError as error:
        # STA may refuse the type itself. The request for a protocol will then say so in its own words.
        if error.failure is not Failure.FILE:
            raise


def _sent_by(found: StaFile, account: Account) -> bool:
    ours = found.sender is None or found.sender.unit.upper() == account.institution_id
    inbound = found.origin or any(state.code in INBOUND for state in (found.current, *found.history))
    return ours and not inbound and found.transmitted is not None and found.state.code != CANCELLED


def _held(protocols: list[str]) -> set[str]:
    current = OutboundFile.objects.filter(protocol__in=protocols).values_list("protocol", flat=True)
    return {*current, *FormerProtocol.objects.filter(pk__in=protocols).values_list("pk", flat=True)}


@in_job_thread
def _not_ours(sent: list[StaFile]) -> list[StaFile]:
    held = _held([each.protocol for each in sent])
    return [each for each in sent if each.protocol not in held]


@transactional
def _match(head: OutboundFile, turn: Turn, strangers: list[StaFile]) -> bool:
    """Whether `head` is still to be sent."""
    for found in {each.protocol: each for each in strangers}.values():
        sent_at = (found.transmitted and found.transmitted.at) or timezone.now()
        waiting = Q(line=turn.line, ticket__isnull=False, created_at__lte=sent_at + CLOCKS_DIFFER)
        files = OutboundFile.objects.filter(Q(lease_token="") | Q(pk=head.pk), waiting).select_for_update()
        if _held([found.protocol]):
            continue
        # A duplicate sent on purpose is not the earlier sending that it repeats.
        twins = files.with_content(found.sha256).exclude(allow_duplicate=True, created_at__gt=sent_at)
        if twin := min(twins, key=lambda file: (file.ticket, file.pk), default=None):
            _adopt(twin, found, turn.policy.final_state)
            continue
        stem = fold(found.name).removesuffix(".zip")
        for file in files.filter(name_key__in=[stem, f"{stem}.zip", fold(found.name)]):
            if found.protocol not in (file.lookalikes or ()):
                _hold_lookalike(file, found)
    return OutboundFile.objects.filter(pk=head.pk, lease_token=head.lease_token).exists()


def _hold_lookalike(file: OutboundFile, found: StaFile) -> None:
    words = phrase(
        "{name} is paused: protocol {protocol}, sent by hand, has the same name and other content. "
        "Attach that protocol, or requeue the file to send it as well.",
        name=file,
        protocol=found.protocol,
    )
    amend(file, lookalikes=[*(file.lookalikes or ()), found.protocol])
    if file.status == Status.UPLOADING:
        move(file, Status.PENDING, words, kind="put_off")
    with contextlib.suppress(Overtaken):
        if not file.stop_request:
            stop([file], Status.PAUSED, by="", reason="")
    _tell(file, words)


def _adopt(file: OutboundFile, found: StaFile, final_state: int | None) -> None:
    retire_protocols([file])
    amend(file, attached_protocol="", sta_state=None, protocol_at=None, protocol_open=True, follow_at=timezone.now())
    words = phrase("Protocol {protocol} is this file, sent from outside this record.", protocol=found.protocol)
    if found.sha256 != file.checksum:
        words = phrase("{adopted} The bytes that STA has hash to {hash}.", adopted=words, hash=found.sha256)
    record(file_event(file, "adopted", words))
    close_alert(ALERT, file.pk)
    apply_sta_word(file, found, final_state=final_state, protocol=found.protocol)


def _tell(file: OutboundFile, words: Phrase) -> None:
    record(file_event(file, "by_hand", words))
    open_alert(ALERT, file.pk, Trouble(words, page(file)), one_off=True)
