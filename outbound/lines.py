"""Whose turn it is.

In an ordered line only the head may go, and it stays the head while it is uploading or retrying. So the lease on the
head is the lease on the line, and no other node can be handed the second file.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Sum

from outbound.models import Line, OutboundFile
from outbound.statuses import Status
from staws.models import FileType
from staws.routing import sent_from_here

WAITING = OutboundFile.objects.filter(ticket__isnull=False).order_by("ticket", "id")


@dataclass(frozen=True)
class Turn:
    line: Line
    policy: FileType
    head_id: str
    head_ticket: int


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


def tickets_issued() -> int:
    """It grows whenever a file joins a line, in the same transaction. Watching it is how every node is woken."""
    total: int = Line.objects.aggregate(total=Sum("last_ticket", default=0))["total"]
    return total


def turns(policies: Mapping[str, FileType]) -> Iterator[Turn]:
    """The lines that have a file waiting, of the types that this node sends and nobody has paused."""
    head = WAITING.filter(line=OuterRef("pk"))[:1]
    for line in Line.objects.annotate(head_id=Subquery(head.values("pk")), head_ticket=Subquery(head.values("ticket"))):
        if line.head_id:
            policy = policies.get(line.file_type) or FileType(name=line.file_type)
            if sent_from_here(policy) and not policy.paused_at:
                yield Turn(line, policy, line.head_id, line.head_ticket)


def awaits_approval(file: OutboundFile, policy: FileType) -> bool:
    """A file submitted under the rule stays under it, so turning the rule off for a moment frees nothing."""
    return (file.needs_approval or policy.needs_approval) and not file.approved_by


AWAITING_APPROVAL = Q(ticket__isnull=False, status=Status.PENDING, approved_by="") & (
    Q(needs_approval=True) | Q(file_type__in=FileType.objects.filter(needs_approval=True).values("name"))
)


def free_to_go(turn: Turn) -> QuerySet[OutboundFile]:
    """For a line whose order is free: its files that nothing holds."""
    files = WAITING.filter(line=turn.line, status=Status.PENDING, stop_request="")
    approved = ~Q(approved_by="")
    return files.filter(approved if turn.policy.needs_approval else approved | Q(needs_approval=False))
