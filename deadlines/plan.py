"""Keep a year of occurrences in the database. One that has fallen due is never changed or removed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backoffice.events import event, record
from backoffice.phrases import phrase
from deadlines.days import DAY, Calendar, month_end, month_start
from deadlines.models import Deadline, Occurrence
from deadlines.schedule import due_between
from deadlines.wording import minute

MONTHS_AHEAD = 12
MAX_LAG_MONTHS = 12


def horizon() -> date:
    return month_end(month_start(timezone.localdate(), MONTHS_AHEAD))


def plan_ahead() -> None:
    """It has work to do once a month. Whatever reads occurrences calls it, so stopped workers hide none."""
    last = horizon()
    behind = Deadline.objects.filter(ended_at=None, planned_until__lt=last).order_by("pk")
    if behind.exists():
        with transaction.atomic():
            for deadline in behind.select_for_update():
                new = due_between(deadline, Calendar.load(), deadline.planned_until + DAY, last)
                Occurrence.objects.bulk_create(new, ignore_conflicts=True)
                Deadline.objects.filter(pk=deadline.pk).update(planned_until=last)


@contextmanager
def replanning(deadlines: QuerySet[Deadline], *, by: str, reason: str) -> Iterator[None]:
    """Change a rule or the calendar inside this. What has yet to fall due then follows the change."""
    plan_ahead()  # under the old rule
    with transaction.atomic():
        ids = list(deadlines.filter(ended_at=None).order_by("pk").select_for_update().values_list("pk", flat=True))
        yield
        calendar = Calendar.load()
        for deadline in Deadline.objects.filter(pk__in=ids):
            _replan(deadline, calendar, by=by, reason=reason)


def _replan(deadline: Deadline, calendar: Calendar, *, by: str, reason: str) -> None:
    now, today = timezone.now(), timezone.localdate()
    # Wide enough to find every planned period again. One whose new date has passed is then missed, not forgotten.
    first, last = month_start(today, -MAX_LAG_MONTHS - 2), month_start(horizon(), MAX_LAG_MONTHS + 2)
    wanted = {} if deadline.ended_at else {each.period: each for each in due_between(deadline, calendar, first, last)}
    moved, dropped, events = [], [], []
    for old in deadline.occurrences.filter(due_at__gte=now).select_for_update():
        if (new := wanted.get(old.period)) is None:
            dropped.append(old.pk)
        elif (new.due_at, new.warn_at) != (old.due_at, old.warn_at):
            if new.due_at != old.due_at:
                words = phrase("Moved from {old} to {new}.", old=minute(old.due_at), new=minute(new.due_at))
                events.append(event("deadline.moved", old.subject, words, by=by, reason=reason))
            old.due_at, old.warn_at, old.met_at = new.due_at, new.warn_at, None
            moved.append(old)
    Occurrence.objects.bulk_update(moved, ["due_at", "warn_at", "met_at"], batch_size=100)
    Occurrence.objects.filter(pk__in=dropped, waiver="").delete()
    ahead = (each for each in wanted.values() if each.due_at >= now)
    new_ones = [each for each in ahead if deadline.starts_on <= each.due_at.date() <= deadline.planned_until]
    Occurrence.objects.bulk_create(new_ones, ignore_conflicts=True)
    record(*events)
