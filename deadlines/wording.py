"""A rule and its times, in words."""

from datetime import datetime

from backoffice.phrases import Phrase, phrase
from backoffice.wording import brasilia
from deadlines.models import Deadline, Schedule, Shift

SHIFTS: dict[str, Phrase] = {
    Shift.EARLIER: phrase("or the business day before"),
    Shift.LATER: phrase("or the business day after"),
    Shift.STAYS: phrase("business day or not"),
}


def minute(moment: datetime) -> str:
    return brasilia(moment).rpartition(":")[0]


def rule_words(deadline: Deadline) -> Phrase:
    if deadline.daily:
        day = phrase("Each business day")
    elif deadline.schedule == Schedule.DAY:
        day = phrase("Day {number}, {shift}", number=deadline.number, shift=SHIFTS[deadline.shift])
    elif deadline.schedule == Schedule.BUSINESS_DAY:
        day = phrase("Business day {number}", number=deadline.number)
    else:
        day = phrase("Last business day")
    if deadline.months:
        day = phrase("{day}, in months {months}", day=day, months=", ".join(map(str, deadline.months)))
    return phrase("{day}, by {time}, for {period}", day=day, time=f"{deadline.time:%H:%M}", period=_lag(deadline))


def _lag(deadline: Deadline) -> Phrase:
    if deadline.daily:
        near = [phrase("the same day"), phrase("the business day before")]
        far = phrase("{count} business days before", count=deadline.lag)
    else:
        near = [phrase("the same month"), phrase("the month before")]
        far = phrase("{count} months before", count=deadline.lag)
    return near[deadline.lag] if deadline.lag < len(near) else far
