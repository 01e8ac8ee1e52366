"""Before files that waited long go, look for what someone filed in STA Web meanwhile."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Min
from django.utils import timezone

from backoffice.filters import fold
from backoffice.phrases import phrase
from backoffice.run import Interrupted, in_job_thread, transactional
from config_overrides.catalog import HAND_CHECK_SECONDS
from outbound.adopt import adopt, held, sent_by, tell
from outbound.lines import WAITING, Turn
from outbound.models import Line, OutboundFile
from outbound.moves import amend
from outbound.statuses import Status
from outbound.stop import stop
from staws.budget import Purpose
from staws.client import Client, Failure, StaError, StaFile
from staws.client.calls import MAX_PROTOCOLS
from staws.link import Link
from staws.models import Account

CLOCKS_DIFFER = timedelta(minutes=2)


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

    Raises Interrupted if `file` itself must not go.
    """
    began, last = timezone.now(), _last_check(turn, link.account)
    if check_due(file, turn, link.account):
        strangers: list[StaFile] = []
        for sent in _sent_since(link, file.file_type, _earliest(turn.line) - CLOCKS_DIFFER):
            strangers += _not_ours([each for each in sent if sent_by(each, link.account)])
        still_to_go = _match(file, turn, strangers)
        _checked(turn.line, began)
        if not still_to_go:
            raise Interrupted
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


@in_job_thread
def _not_ours(sent: list[StaFile]) -> list[StaFile]:
    ours = held([each.protocol for each in sent])
    return [each for each in sent if each.protocol not in ours]


@transactional
def _match(head: OutboundFile, turn: Turn, strangers: list[StaFile]) -> bool:
    """Whether `head` is still to be sent."""
    for found in {each.protocol: each for each in strangers}.values():
        sent_at = (found.transmitted and found.transmitted.at) or timezone.now()
        # Those that other workers hold are among them, since this check is about to count for the whole line.
        files = WAITING.filter(line=turn.line, created_at__lte=sent_at + CLOCKS_DIFFER).order_by("pk")
        files = files.select_for_update()
        if held([found.protocol]):
            continue
        # A duplicate sent on purpose is not the earlier sending that it repeats.
        twins = files.with_content(found.sha256).exclude(allow_duplicate=True, created_at__gt=sent_at)
        if twin := min(twins, key=lambda file: (file.ticket, file.pk), default=None):
            adopt(twin, found, turn.policy.final_state)
            continue
        stem = fold(found.name).removesuffix(".zip")
        for file in files.filter(name_key__in=[stem, f"{stem}.zip", fold(found.name)]):
            if found.protocol not in (file.lookalikes or ()):
                _hold_lookalike(file, found)
    return OutboundFile.objects.filter(pk=head.pk, lease_token=head.lease_token, stop_request="").exists()


def _hold_lookalike(file: OutboundFile, found: StaFile) -> None:
    words = phrase(
        "{name} is paused: protocol {protocol}, sent by hand, has the same name and other content. "
        "Attach that protocol, or requeue the file to send it as well.",
        name=file,
        protocol=found.protocol,
    )
    amend(file, lookalikes=[*(file.lookalikes or ()), found.protocol])
    if not file.stop_request:
        stop([file], Status.PAUSED, by="", reason="")
    tell(file, words)
