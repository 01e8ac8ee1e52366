"""Deadlines as the daily e-mail and the command show them."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from backoffice.phrases import Phrase, phrase
from deadlines.models import Deadline, Occurrence
from deadlines.standing import Standing, State, standings
from deadlines.watch import needing_attention, stray_troubles

WEEK = timedelta(days=7)
MAX_LINES = 20


def daily_lines() -> list[Phrase]:
    """What needs a person, what was accepted late in the last week, and what falls due in the next."""
    now, urgent = timezone.now(), needing_attention()
    if not urgent and not Deadline.objects.filter(ended_at=None).exists():
        return [phrase("No deadline is set up, so none is being watched.")]
    near = standings(Occurrence.objects.filter(due_at__range=(now - WEEK, now + WEEK)))
    late = [each for each in near if each.state == State.LATE]
    coming = [each for each in near if not each.settled and not each.needs_attention]
    lines = _some([each.words for each in urgent]) or [phrase("No deadline is missed or at risk.")]
    lines += [trouble.words for _, trouble in stray_troubles()]
    lines += _some([phrase("Late: {what}", what=each.words) for each in late])
    return lines + _some([phrase("Coming: {what}", what=each.words) for each in coming])


def _some(lines: list[Phrase]) -> list[Phrase]:
    more = len(lines) - MAX_LINES
    return [*lines[:MAX_LINES], phrase("And {count} more.", count=more)] if more > 0 else lines


def summary(standing: Standing) -> dict[str, Any]:
    occurrence, deadline = standing.occurrence, standing.occurrence.deadline
    return {
        "id": occurrence.pk,
        "name": deadline.name,
        "account": deadline.account.name,
        "file_type": deadline.file_type,
        "period": occurrence.period,
        "due_at": occurrence.due_at,
        "state": standing.state.value,
        "at_risk": standing.at_risk,
        "received_at": standing.received_at,
        "detail": str(standing.why),
    }
