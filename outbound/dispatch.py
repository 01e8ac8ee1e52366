"""The upload job: claim the files whose turn it is, and give each a thread."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

from django.db import transaction
from django.db.models import Q

from backoffice import quick
from backoffice.leases import Leases, recover
from backoffice.phrases import phrase
from backoffice.run import Run
from config_overrides.catalog import LEASE_SECONDS, MAX_TRANSFERS
from outbound import by_hand, lines
from outbound.filings import Earlier, earlier_parts, step_aside
from outbound.lines import Head, Turn
from outbound.models import Line, OutboundFile
from outbound.moves import Overtaken, move
from outbound.retry import attempt_failed
from outbound.statuses import Status
from outbound.upload import send
from staws.link import Link, Links
from staws.models import FileType
from staws.routing import routable_here, sent_from_here

POLICY_SECONDS = 0.5
MAX_FILES = 48
# A line in any order adds to its first file only below this, which leaves room for the lines that are idle.
MAX_FOR_WIDENING = 32
RECALLED = ~Q(stop_request="") | Q(file_type__in=FileType.objects.exclude(paused_at=None).values("name"))


class Dispatcher:
    """With `alone`, it takes only files whose worker crashed, and is given one turn at a time."""

    def __init__(self, links: Links, *, alone: bool = False) -> None:
        self._links, self._alone = links, alone
        self._leases = Leases(links.run, OutboundFile.objects.all(), LEASE_SECONDS, recall=RECALLED)
        self._served: dict[int, float] = defaultdict(float)
        self._policies: dict[str, FileType] = {}
        self._barren: set[int] = set()  # lines in any order that had no file free to go, and may be slow to search
        self._policies_until = 0.0
        self._tickets = 0

    def listen(self) -> None:
        before, self._tickets = self._tickets, lines.tickets_issued()
        if before != self._tickets:
            self._policies_until = 0
            self._links.run.look_now()

    def start_due(self) -> None:
        room = (1 if self._alone else MAX_FILES) - len(self._leases.working)
        ours = {file.pk for file in self._leases.working.values()}
        if room <= 0 or not (heads := lines.heads()) or not (ready := self._links.ready()):
            return
        if time.monotonic() > self._policies_until:
            self._policies, self._policies_until = FileType.objects.in_bulk(), time.monotonic() + POLICY_SECONDS
            self._barren.clear()
        heads = [
            head
            for head in heads
            if self._open(policy := self._policy(head))
            and not (head.file_id in ours if policy.ordered else head.line_id in self._barren)
        ]
        # The line that has waited longest goes first, so that a backlog in some never starves another.
        heads.sort(key=lambda head: self._served[head.line_id])
        if not (candidates := dict(islice(self._candidates(heads, ready), room))):
            return
        with transaction.atomic():
            files = self._claim(list(candidates))
        for file in files:
            turn, link = candidates[file], ready[file.account_id or 0]
            self._served[turn.line.pk] = time.monotonic()
            self._leases.start(file, partial(send, run=self._links.run, link=link, turn=turn, alone=self._alone))

    def _policy(self, head: Head) -> FileType:
        if head.file_type not in self._policies:
            self._policies[head.file_type] = FileType(name=head.file_type)
        return self._policies[head.file_type]

    @staticmethod
    def _open(policy: FileType) -> bool:
        return sent_from_here(policy) and not policy.paused_at

    def _candidates(self, heads: list[Head], ready: Mapping[int, Link]) -> Iterator[tuple[OutboundFile, Turn]]:
        busy = Counter(file.line_id for file in self._leases.working.values())
        rows = quick.fetch(OutboundFile, [head.file_id for head in heads])
        its_lines = quick.fetch(Line, [head.line_id for head in heads])
        for head in heads:
            turn = Turn(its_lines[head.line_id], self._policy(head))
            if turn.policy.ordered:
                # With another ticket, it has left the line and rejoined it since the line was read.
                first = rows.get(head.file_id)
                files = [first] if first and first.ticket == head.ticket else []
            else:
                files = self._free_files(turn, ready, busy)
            going = [file for file in files if self._may_go(file, turn, ready)]
            busy[head.line_id] += len(going)
            yield from ((file, turn) for file in going)

    def _free_files(self, turn: Turn, ready: Mapping[int, Link], busy: Counter[int | None]) -> list[OutboundFile]:
        working = busy[turn.line.pk]
        # Twice the slots, since half of a small file's time goes on its protocol, which needs none.
        width = min(2 * MAX_TRANSFERS() + 2 - working, max(MAX_FOR_WIDENING - busy.total(), 0 if working else 1))
        if width <= 0:
            return []
        files = list(lines.free_to_go(turn).filter(account__in=ready, suspect=self._alone)[:width])
        if not files:
            self._barren.add(turn.line.pk)
        elif by_hand.check_due(files[0], turn, ready[files[0].account_id or 0].account):
            return [] if working else files[:1]
        return files

    def _may_go(self, file: OutboundFile, turn: Turn, ready: Mapping[int, Link]) -> bool:
        if file.status != Status.PENDING or file.stop_request or file.suspect != self._alone:
            return False
        if file.account_id not in ready or lines.awaits_approval(file, turn.policy):
            return False
        earlier = earlier_parts(file)
        if earlier in {Earlier.BEHIND, Earlier.STOPPED}:
            step_aside(file)
            self._links.run.look_now()
        return earlier is Earlier.SENT

    def _claim(self, candidates: list[OutboundFile]) -> list[OutboundFile]:
        begin = partial(
            move, to=Status.UPLOADING, words=phrase("An upload began."), bytes_in_flight=0, **self._leases.terms()
        )
        if len(candidates) == 1:  # the move of one file checks that file itself, and a lone line waits on each query
            try:
                begin(files=candidates[0])
            except Overtaken:
                return []
            return candidates
        rows = OutboundFile.objects.filter(pk__in=[file.pk for file in candidates]).select_for_update(skip_locked=True)
        locked = set(rows.values_list("pk", "status", "ticket", "protocol", "stop_request", "updated_at"))
        files = [f for f in candidates if (f.pk, f.status, f.ticket, f.protocol, "", f.updated_at) in locked]
        begin(files=files)
        return files


def upload(run: Run) -> None:
    dispatcher = Dispatcher(Links(run))
    run.look(1, dispatcher.start_due)
    run.every(0.1, dispatcher.listen)
    routable = OutboundFile.objects.filter(routable_here())
    run.every(1, lambda: recover(routable, partial(attempt_failed, crashed=True)))
