"""From a rule to its due dates."""

from collections.abc import Iterator
from datetime import date

from deadlines.days import DAY, Calendar, at, days_of, month_end, month_start
from deadlines.models import Deadline, Occurrence, Schedule, Shift


def due_between(deadline: Deadline, calendar: Calendar, first: date, last: date) -> Iterator[Occurrence]:
    """Unsaved occurrences, in order."""
    month = month_start(first, -1)  # a date can move into the month before or after its own
    while month <= month_start(last, 1):
        for period, day in _of_month(deadline, calendar, month):
            if first <= day <= last:
                due_at = at(day, deadline.time)
                warn_at = calendar.hours_before(due_at, deadline.warn_hours)
                yield Occurrence(deadline=deadline, period=period, due_at=due_at, warn_at=warn_at)
        month = month_start(month, 1)


def _of_month(deadline: Deadline, calendar: Calendar, month: date) -> list[tuple[str, date]]:
    if deadline.months and month.month not in deadline.months:
        return []
    if deadline.daily:
        business = filter(calendar.is_business, days_of(month))
        return [(calendar.days_before(day, deadline.lag).isoformat(), day) for day in business]
    return [(f"{month_start(month, -deadline.lag):%Y-%m}", _day(deadline, calendar, month))]


def _day(deadline: Deadline, calendar: Calendar, month: date) -> date:
    """A month too short for N uses its last day, or its last business day."""
    if deadline.schedule == Schedule.DAY:
        day = days_of(month)[: deadline.number][-1]
        if deadline.shift == Shift.STAYS:
            return day
        return calendar.nearest(day, DAY if deadline.shift == Shift.LATER else -DAY)
    business = list(filter(calendar.is_business, days_of(month)))[: deadline.number]
    return business[-1] if business else calendar.nearest(month_end(month), -DAY)
