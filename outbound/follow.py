"""The job that follows every open protocol, whatever our status, until STA's last word on it."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from backoffice import events, quick
from backoffice.alerts import Trouble, close_alert, open_alert
from backoffice.models import Alert
from backoffice.phrases import phrase
from backoffice.run import Run, transactional
from config_overrides.catalog import FOLLOW_MAX_SECONDS, LEASE_SECONDS
from outbound.attach import check_attached
from outbound.models import FormerProtocol, OutboundFile
from outbound.moves import Overtaken
from outbound.retry import attempt_failed
from outbound.statuses import Status
from outbound.verdicts import FIRST_QUERY_SECONDS, apply_sta_word, page, settle_stop, surprise
from staws import budget
from staws.budget import Purpose
from staws.client import Client, StaError
from staws.client.calls import MAX_PROTOCOLS
from staws.client.results import FINAL, INCOMPLETE
from staws.describe import Described, describe
from staws.file_types import find_type
from staws.link import Link, Links
from staws.models import FileType
from staws.routing import sent_from_here

UNKNOWN = "file.unknown_protocol"


_due_files = quick.any_due(OutboundFile, "follow_at")
_due_former = quick.any_due(FormerProtocol, "follow_at")


def follow(run: Run) -> None:
    run.look(0.5, Follower(Links(run)).start_due)


def follow_now(protocols: Sequence[str]) -> None:
    """There is news of these, such as a response, so ask again even if they had finished."""
    OutboundFile.objects.filter(protocol__in=[p for p in protocols if p]).update(follow_at=timezone.now())


def interval(age: timedelta) -> float:
    """A quarter of the time since the file last changed, rounded down to a power of two so that files keep company."""
    seconds = max(1, int(age.total_seconds() / 4))
    return min(FIRST_QUERY_SECONDS * (1 << seconds.bit_length() - 1), FOLLOW_MAX_SECONDS())


class Follower:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._busy: set[int] = set()
        self._rested_at: dict[int, float] = defaultdict(float)

    def start_due(self) -> None:
        if not _due_files() and not _due_former():
            return
        now, ready = timezone.now(), self._links.ready()
        files = OutboundFile.objects.filter(follow_at__lte=now)
        stopping = set(files.filter(lease_token="").exclude(stop_request="").values_list("account_id", flat=True))
        for pk, link in ready.items():
            if pk in self._busy:
                continue
            # A full batch goes at once. Lesser ones keep to a pace that the budget can sustain, unless a line waits.
            rested = time.monotonic() > self._rested_at[pk] or pk in stopping
            with transaction.atomic():
                batch, old = _claim(pk, now, at_least=1 if rested else MAX_PROTOCOLS)
            if batch or old:
                self._busy.add(pk)
                self._rested_at[pk] = time.monotonic() + budget.pace(Purpose.FOLLOW) * len(ready)
                self._links.run.spawn(partial(_ask, link, batch, old), then=partial(self._busy.discard, pk))


def _claim(account_id: int, now: datetime, *, at_least: int) -> tuple[list[OutboundFile], list[FormerProtocol]]:
    """Setting the next time is the claim: if this worker dies, the files simply come up again."""
    due = OutboundFile.objects.filter(follow_at__lte=now).order_by("follow_at")
    # Written as a sum so that the planner takes the small index on follow_at, not the account's.
    ours = due.alias(owner=F("account_id") + 0).filter(owner=account_id)
    files: list[OutboundFile] = list(ours.select_for_update(skip_locked=True)[:MAX_PROTOCOLS])
    former = FormerProtocol.objects.filter(follow_at__lte=now, file__account=account_id).select_related("file")
    old = list(former.select_for_update(skip_locked=True, of=["self"])[: MAX_PROTOCOLS - len(files)])
    if len(files) + len(old) < at_least:
        return [], []
    by_wait = defaultdict(list)
    for file in files:
        by_wait[interval(now - file.updated_at)].append(file.pk)
    for seconds, ids in by_wait.items():
        OutboundFile.objects.filter(pk__in=ids).update(follow_at=now + timedelta(seconds=seconds))
    for each in old:
        each.follow_at = now + timedelta(seconds=interval(now - each.file.updated_at))
        each.save(update_fields=["follow_at"])
    return files, old


def _ask(link: Link, files: list[OutboundFile], former: list[FormerProtocol]) -> None:
    wanted = [p for file in files for p in (file.protocol, file.attached_protocol) if p]
    wanted += [each.protocol for each in former]
    described = Described()
    with contextlib.suppress(StaError):  # they come up again at their next time
        for start in range(0, len(wanted), MAX_PROTOCOLS):
            found = describe(link, Purpose.FOLLOW, wanted[start : start + MAX_PROTOCOLS])
            described.files |= found.files
            described.refused |= found.refused
        _apply(files, former, described)
        for file in files:
            if file.stop_request and not file.lease_token:
                with contextlib.suppress(StaError, Overtaken):
                    _settle(link, file, described)


def _settle(link: Link, file: OutboundFile, described: Described) -> None:
    """A state can lag, so a stop holds only once `posicaoupload` too says that bytes are missing."""
    if file.protocol in described.refused:  # STA disowns it, and the request would hold up the line for ever
        transactional(settle_stop)(file)
    elif not link.query(Purpose.RESUME, partial(Client.position, protocol=file.protocol)).finished:
        transactional(settle_stop)(file, follow_at=timezone.now() + timedelta(seconds=FIRST_QUERY_SECONDS))


@transactional
@events.together()
def _apply(files: list[OutboundFile], former: list[FormerProtocol], described: Described) -> None:
    final_states = dict(FileType.objects.exclude(final_state=None).values_list("name", "final_state"))
    unknown = set(Alert.objects.open().filter(kind=UNKNOWN).values_list("subject", flat=True))
    rows = OutboundFile.objects.filter(pk__in=[file.pk for file in files]).order_by("pk").select_for_update()
    unchanged = set(rows.values_list("pk", "updated_at"))
    for file in files:
        # The reply may be older than a change, even one that left the status as it was. The file comes up again.
        if (file.pk, file.updated_at) in unchanged:
            with contextlib.suppress(Overtaken):
                _apply_to_file(file, described, final_states.get(file.file_type), unknown=file.pk in unknown)
    for each in former:
        found = described.files.get(each.protocol)
        if found and found.transmitted:
            words = phrase(
                "STA has {name} under two protocols: {old} and {new}. Tell BCB which one counts.",
                name=each.file,
                old=each.protocol,
                new=each.file.protocol,
            )
            surprise(each.file, words)
        if each.protocol in described.refused or (found and (found.transmitted or found.state.code in FINAL)):
            FormerProtocol.objects.filter(pk=each.pk).update(follow_at=None)


def _apply_to_file(file: OutboundFile, described: Described, final_state: int | None, *, unknown: bool) -> None:
    if found := described.files.get(file.protocol):
        apply_sta_word(file, found, final_state=final_state)
        if unknown:
            close_alert(UNKNOWN, file.pk)
        waited = (timezone.now() - file.updated_at).total_seconds()
        lacks_bytes = file.status == Status.UPLOADED and found.state.code in INCOMPLETE
        if lacks_bytes and waited > 2 * LEASE_SECONDS() and sent_from_here(find_type(file.file_type)):
            attempt_failed(
                file, phrase("STA took the last part, but keeps saying that it lacks bytes."), transmitted_at=None
            )
    elif why := described.refused.get(file.protocol):
        # Asked about rarely from now on, since each time it costs the others a second query.
        later = timezone.now() + timedelta(seconds=FOLLOW_MAX_SECONDS()) if file.protocol_open else None
        OutboundFile.objects.filter(**file.as_read).update(follow_at=later)
        words = phrase(
            "Protocol {protocol} of {name} cannot be followed. {why}", protocol=file.protocol, name=file, why=why
        )
        # STA may never own it, so this alert also closes when someone acknowledges it.
        told = Alert.objects.filter(kind=UNKNOWN, subject=file.pk, message__contains=file.protocol)
        if not unknown and not told.exclude(acknowledged_at=None).exists():
            open_alert(UNKNOWN, file.pk, Trouble(words, page(file)), one_off=True)
    if file.attached_protocol:
        check_attached(file, described, final_state)
    elif not file.protocol_open and file.protocol not in described.files:
        OutboundFile.objects.filter(**file.as_read, attached_protocol="").update(follow_at=None)
