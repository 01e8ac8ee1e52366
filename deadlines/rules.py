"""Add, change and end deadlines, and change the business days that they follow."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from datetime import date, time, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from backoffice.events import event, record
from backoffice.phrases import Phrase, Refusal, bounded, phrase
from config_overrides.catalog import RETENTION_DAYS
from deadlines.days import DAY, Calendar
from deadlines.models import Deadline, Schedule, Shift, SpecialDay
from deadlines.plan import MAX_LAG_MONTHS, horizon, plan_ahead, replanning
from deadlines.wording import rule_words
from staws.file_types import find_type
from staws.models import Account, Institution

MAX_NUMBER: dict[str, int] = {Schedule.DAY: 31, Schedule.BUSINESS_DAY: 23}
MAX_LAG_DAYS = 60
MAX_WARN_HOURS = 720
YEAR = range(1, 13)


@dataclass(frozen=True, kw_only=True)
class Rule:
    """What may change about a deadline. Its account and type may not: other files would then meet its past."""

    name: str
    schedule: str
    number: int | None = None
    shift: str = ""
    months: Collection[int] = ()
    lag: int
    time: time
    warn_hours: int
    by_submission: bool = False


def rule_of(deadline: Deadline) -> dict[str, Any]:
    return {field.name: getattr(deadline, field.name) for field in fields(Rule)}


def draft(*, account: Account, file_type: str, rule: Rule, starts_on: date | None = None) -> Deadline:
    """A new deadline, checked and not saved."""
    today = timezone.localdate()
    starts_on = starts_on or today
    # Further back, retention may have removed the files that met it.
    earliest = today - timedelta(days=min(366, RETENTION_DAYS()))
    if not earliest <= starts_on <= horizon():
        why = phrase(
            "It must start from {first} to {last}.", first=f"{earliest:%d/%m/%Y}", last=f"{horizon():%d/%m/%Y}"
        )
        raise Refusal(why)
    name = find_type(file_type).name
    return revise(Deadline(account=account, file_type=name, starts_on=starts_on, planned_until=starts_on - DAY), rule)


def revise(deadline: Deadline, rule: Rule) -> Deadline:
    """Check the rule and put it on the deadline, without saving."""
    if why := _fault(rule):
        raise Refusal(why)
    if deadline.ended_at:
        raise Refusal(phrase("This deadline has ended."))
    if deadline.pk and deadline.daily != (rule.schedule == Schedule.DAILY):
        raise Refusal(phrase("A deadline cannot change between daily and monthly. End it and add another."))
    vars(deadline).update(
        asdict(rule),
        name=bounded(" ".join(rule.name.split()), 80),
        number=rule.number if rule.schedule in MAX_NUMBER else None,
        shift=rule.shift if rule.schedule == Schedule.DAY else "",
        months=[] if set(rule.months) == set(YEAR) else sorted(set(rule.months)),
    )
    alike = Deadline.objects.filter(account__institution=deadline.account.institution_id, file_type=deadline.file_type)
    for other in alike.filter(ended_at=None).exclude(pk=deadline.pk):
        if other.daily == deadline.daily and _period_months(other) & _period_months(deadline):
            raise Refusal(phrase("“{name}” covers these periods of this institution and type already.", name=other))
    return deadline


def _period_months(deadline: Deadline) -> set[int]:
    return {(month - (0 if deadline.daily else deadline.lag)) % 12 for month in deadline.months or YEAR}


def _fault(rule: Rule) -> Phrase | None:
    max_lag = MAX_LAG_DAYS if rule.schedule == Schedule.DAILY else MAX_LAG_MONTHS
    if not rule.name.strip() or rule.schedule not in Schedule.values:
        return phrase("A deadline needs a name and a rule.")
    if (limit := MAX_NUMBER.get(rule.schedule)) and not 1 <= (rule.number or 0) <= limit:
        return phrase("This rule needs N, from 1 to {limit}.", limit=limit)
    if rule.schedule == Schedule.DAY and rule.shift not in Shift.values:
        return phrase("Say which way the day moves on a weekend or holiday.")
    if not set(rule.months) <= set(YEAR):
        return phrase("Months go from 1 to 12.")
    if not 0 <= rule.lag <= max_lag:
        return phrase("The reference period can lie from 0 to {limit} behind.", limit=max_lag)
    if not 1 <= rule.warn_hours <= MAX_WARN_HOURS:
        return phrase("The warning can come from 1 to {limit} hours before.", limit=MAX_WARN_HOURS)
    return None


@transaction.atomic
def add_deadline(*, account: Account, file_type: str, rule: Rule, by: str, starts_on: date | None = None) -> Deadline:
    Institution.objects.select_for_update(no_key=True).get(pk=account.institution_id)  # so that rivals see each other
    deadline = draft(account=account, file_type=file_type, rule=rule, starts_on=starts_on)
    deadline.save()
    plan_ahead()
    words = phrase("{name} was added: {rule}.", name=deadline, rule=rule_words(deadline))
    record(event("deadline.added", deadline.subject, words, by=by, data=_terms(deadline)))
    return deadline


def change_deadline(*, deadline: Deadline, rule: Rule, by: str, reason: str = "") -> None:
    with replanning(Deadline.objects.filter(pk=deadline.pk), by=by, reason=reason):
        deadline.refresh_from_db()
        before = _terms(deadline)
        revise(deadline, rule).save()
        words = phrase("{name} was changed: {rule}.", name=deadline, rule=rule_words(deadline))
        data = {"before": before, "after": _terms(deadline)}
        record(event("deadline.changed", deadline.subject, words, by=by, reason=reason, data=data))


def _terms(deadline: Deadline) -> dict[str, Any]:
    return rule_of(deadline) | {"time": deadline.time.isoformat(), "file_type": deadline.file_type}


def end_deadline(*, deadline: Deadline, by: str, reason: str) -> None:
    """Nothing more falls due. What it has missed stays missed."""
    reason, row = required(reason), Deadline.objects.filter(pk=deadline.pk, ended_at=None)
    with replanning(row, by=by, reason=reason):
        if not row.update(ended_at=timezone.now()):
            raise Refusal(phrase("This deadline has ended."))
        words = phrase("{name} was ended.", name=deadline)
        record(event("deadline.ended", deadline.subject, words, by=by, reason=reason))


def set_day(*, day: date, business: bool, by: str, reason: str) -> None:
    """Setting a day to what the national calendar says of it removes the operator's change."""
    reason, written = required(reason), f"{day:%d/%m/%Y}"
    with replanning(Deadline.objects.all(), by=by, reason=reason):
        if Calendar.load().is_business(day) == business:
            raise Refusal(phrase("The calendar says that of {day} already.", day=written))
        SpecialDay.objects.filter(day=day).delete()
        if Calendar({}).is_business(day) != business:
            SpecialDay.objects.create(day=day, business=business, reason=reason)
        made = phrase("a business day") if business else phrase("a holiday")
        words = phrase("{day} is now {what}.", day=written, what=made)
        record(event("deadline.day_set", f"day:{day}", words, by=by, reason=reason))


def required(reason: str) -> str:
    if not reason.strip():
        raise Refusal(phrase("Give a reason."))
    return bounded(reason.strip())
