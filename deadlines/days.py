"""Business days: Brazil's national banking calendar, with the operator's own changes."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Self

from django.utils import timezone
from holidays.countries.brazil import Brazil

from deadlines.models import SpecialDay

DAY = timedelta(days=1)


class BankingHolidays(Brazil):
    """The public holidays, and the three optional ones on which banks close.

    The library's other optional days, such as Ash Wednesday and 24 and 31 December, are business days.
    """

    def _populate_public_holidays(self) -> None:
        super()._populate_public_holidays()  # type: ignore[no-untyped-call]
        self._add_carnival_monday("Carnaval")
        self._add_carnival_tuesday("Carnaval")
        self._add_corpus_christi_day("Corpus Christi")


@cache
def national_holidays(year: int) -> dict[date, str]:
    return dict(sorted(BankingHolidays(years=year, language="pt_BR").items()))


@dataclass(frozen=True)
class Calendar:
    special: dict[date, SpecialDay]

    @classmethod
    def load(cls) -> Self:
        return cls({each.day: each for each in SpecialDay.objects.all()})

    def holiday(self, day: date) -> str:
        """Its name, if it is one."""
        if special := self.special.get(day):
            return "" if special.business else special.reason
        return national_holidays(day.year).get(day, "")

    def is_business(self, day: date) -> bool:
        return self.special[day].business if day in self.special else day.weekday() < 5 and not self.holiday(day)

    def nearest(self, day: date, step: timedelta) -> date:
        """The day itself if it is a business day."""
        while not self.is_business(day):
            day += step
        return day

    def days_before(self, day: date, count: int) -> date:
        for _ in range(count):
            day = self.nearest(day - DAY, -DAY)
        return day

    def hours_before(self, moment: datetime, hours: int) -> datetime:
        """Only the hours of business days count, so a warning for Monday morning comes on Friday."""
        day, left = moment.date(), timedelta(hours=hours)
        passed = moment - at(day) if self.is_business(day) else timedelta()
        while passed < left:
            day, passed = self.days_before(day, 1), passed + DAY
        return at(day) + (passed - left)


def at(day: date, when: time = time.min) -> datetime:
    """In Brasília, whatever the host's zone."""
    return datetime.combine(day, when, timezone.get_default_timezone())


def month_start(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def month_end(day: date) -> date:
    return month_start(day, 1) - DAY


def days_of(month: date) -> list[date]:
    return [month.replace(day=number + 1) for number in range(month_end(month).day)]
