"""The periods to choose from. They start at midnight in Brasília, as the lists' date filters do, so counts agree."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial

from django.utils.translation import gettext_lazy as _

from deadlines.days import at, month_start


@dataclass(frozen=True)
class Period:
    label: object
    edges: Callable[[date], list[datetime]]  # of the chart's bars, given today
    tick: str  # how a bar is named, in Django's date format
    tick_every: int = 1
    whole_days: bool = True


def _hours(today: date) -> list[datetime]:
    return [at(today) + timedelta(hours=number) for number in range(25)]


def _days(count: int, today: date) -> list[datetime]:
    return [at(today + timedelta(days=number)) for number in range(1 - count, 2)]


def _months(today: date) -> list[datetime]:
    return [at(month_start(today, number)) for number in range(-11, 2)]


PERIODS = {
    "today": Period(_("Today"), _hours, "H:i", tick_every=3, whole_days=False),
    "week": Period(_("7 days"), partial(_days, 7), "D d/m"),
    "month": Period(_("30 days"), partial(_days, 30), "d/m", tick_every=3),
    "year": Period(_("12 months"), _months, "M/y"),
}
