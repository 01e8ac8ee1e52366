"""Whose turn it is.

In an ordered line only the head may go, and it stays the head while it is uploading or retrying. So the lease on the
head is the lease on the line, and no other node can be handed the second file.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from backoffice import quick
from outbound.models import Line, OutboundFile
from outbound.statuses import Status
from staws.models import FileType

WAITING = OutboundFile.objects.filter(ticket__isnull=False).order_by("ticket", "id")


class Head(NamedTuple):
    line_id: int
    file_type: str
    file_id: str
    ticket: int


@dataclass(frozen=True)
class Turn:
    line: Line
    policy: FileType


def next_ticket(line_id: int) -> int:
    """A place at the tail. It locks the line until the transaction ends, so tickets commit in order."""
    line = Line.objects.filter(pk=line_id)
    line.update(last_ticket=F("last_ticket") + 1)
    return line.values_list("last_ticket", flat=True).get()


def lock_lines_of(file_ids: Sequence[str]) -> None:
    """Lines are always locked before their files, so that two transactions never wait for each other."""
    theirs = OutboundFile.objects.filter(pk__in=file_ids).values("line")
    list(Line.objects.filter(pk__in=theirs).order_by("pk").select_for_update(no_key=True).values_list("pk"))


def may_have_been_filed_by_hand(line_ids: Iterable[int | None]) -> None:
    """Files that stood still are about to go, so their lines' last check with STA no longer holds."""
    Line.objects.filter(pk__in=[pk for pk in line_ids if pk]).update(checked_at=None, rejoins=F("rejoins") + 1)


_tickets = quick.prepared(lambda: Line.objects.values_list("last_ticket"))
_heads = quick.prepared(
    lambda: Line.objects.values_list(
        "pk",
        "file_type",
        *(Subquery(WAITING.filter(line=OuterRef("pk")).values(name)[:1]) for name in ("pk", "ticket")),
    )
)


def tickets_issued() -> int:
    """It grows whenever a file joins a line, in the same transaction. Watching it is how every node is woken."""
    return sum(ticket for (ticket,) in _tickets())


def heads() -> list[Head]:
    """Of the lines that have a file waiting."""
    return [Head(*row) for row in _heads() if row[2]]


def awaits_approval(file: OutboundFile, policy: FileType) -> bool:
    """A file submitted under the rule stays under it, so turning the rule off for a moment frees nothing."""
    return (file.needs_approval or policy.needs_approval) and not file.approved_by


def _awaiting_approval(types: Iterable[str]) -> Q:
    under_the_rule = Q(needs_approval=True) | Q(file_type__in=types)
    return Q(ticket__isnull=False, status=Status.PENDING, approved_by="") & under_the_rule


_TYPES_TO_APPROVE = FileType.objects.filter(needs_approval=True).values_list("name", flat=True)
AWAITING_APPROVAL = _awaiting_approval(_TYPES_TO_APPROVE)


def awaiting_approval_now() -> Q:
    """For a search: with the types spelled out, the planner can see that few files of a backlog match."""
    return _awaiting_approval(list(_TYPES_TO_APPROVE.all()))


def free_to_go(turn: Turn) -> QuerySet[OutboundFile]:
    """For a line whose order is free: its files that nothing holds."""
    files = WAITING.filter(line=turn.line, status=Status.PENDING, stop_request="")
    approved = ~Q(approved_by="")
    return files.filter(approved if turn.policy.needs_approval else approved | Q(needs_approval=False))
