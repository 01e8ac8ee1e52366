"""The files that make one filing go in the order of their parts, and none goes if an earlier one has stopped."""

import contextlib
from enum import Enum, auto

from django.db import transaction

from backoffice.phrases import phrase
from outbound.lines import next_ticket
from outbound.models import OutboundFile
from outbound.moves import Overtaken, amend, move
from outbound.statuses import AT_STA, Status


class Earlier(Enum):
    """Where the earlier parts of a file's filing are."""

    SENT = auto()
    AHEAD = auto()
    BEHIND = auto()
    STOPPED = auto()


def earlier_parts(file: OutboundFile) -> Earlier:
    if file.filing is None:
        return Earlier.SENT
    earlier = OutboundFile.objects.filter(filing=file.filing, part__lt=file.part)
    parts: dict[Earlier, set[int | None]] = {where: set() for where in Earlier}
    for part, status, ticket, pk in earlier.values_list("part", "status", "ticket", "pk"):
        if status in AT_STA:
            parts[Earlier.SENT].add(part)
        elif ticket is not None:
            parts[Earlier.AHEAD if (ticket, pk) < (file.ticket, file.pk) else Earlier.BEHIND].add(part)
    missing: set[int | None] = set(range(1, file.part or 1))
    for where, found in parts.items():
        if not (missing := missing - found):
            return where
    return Earlier.STOPPED


def step_aside(file: OutboundFile) -> None:
    """Make way for an earlier part, which this file would otherwise block for ever."""
    with contextlib.suppress(Overtaken), transaction.atomic():
        tail = next_ticket(file.line_id or 0)  # with the line locked, no part rejoins it unseen
        where = earlier_parts(file)
        if where is Earlier.BEHIND:
            amend(file, ticket=tail)
        elif where is Earlier.STOPPED:
            words = phrase("Held back, because an earlier part of its filing did not go.")
            move(file, Status.PAUSED, words, held_back=True)
