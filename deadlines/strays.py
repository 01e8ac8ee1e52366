"""Files of a deadline's type that count for nothing, and the period that a submission date implies."""

from bisect import bisect_left
from datetime import datetime, timedelta
from operator import attrgetter

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backoffice.phrases import phrase
from deadlines.assign import kin, set_period
from deadlines.days import at, month_end
from deadlines.models import Deadline, Occurrence
from deadlines.plan import plan_ahead
from deadlines.standing import Standing, State, standing_of
from outbound.models import OutboundFile
from outbound.statuses import Status
from staws.models import Account

FLAGGED_FOR = timedelta(days=30)


def _owed(account: Account, file_type: str) -> QuerySet[Occurrence]:
    return Occurrence.objects.filter(
        deadline__account__institution=account.institution_id, deadline__file_type=file_type
    )


def watched() -> list[Deadline]:
    """One deadline for each institution and type, the oldest, since they share their files."""
    active = Deadline.objects.filter(ended_at=None).select_related("account").order_by("-created_at")
    return list({(each.account.institution_id, each.file_type): each for each in active}.values())


def strays(deadline: Deadline) -> QuerySet[OutboundFile]:
    """Recent files that name no period, or one that is not owed, such as a day where a month is due."""
    since = max(min(deadline.created_at, at(deadline.starts_on)), timezone.now() - FLAGGED_FOR)
    files = deadline.files().filter(created_at__gte=since, dismissed=False).exclude(status=Status.CANCELLED)
    return files.exclude(period__in=_owed(deadline.account, deadline.file_type).values("period"))


class Guess:
    """The period that a file submitted at some time is for.

    That is the next one due, unless the last one due was still owed or the next one's period has yet to end. So a
    late file for January never meets February.
    """

    def __init__(self, occurrences: QuerySet[Occurrence]) -> None:
        self._occurrences = list(occurrences.select_related("deadline").order_by("due_at"))
        self._standings: dict[int, Standing] = {}

    def at(self, moment: datetime) -> Occurrence | None:
        index = bisect_left(self._occurrences, moment, key=attrgetter("due_at"))
        last = self._occurrences[index - 1] if index else None
        coming = self._occurrences[index] if index < len(self._occurrences) else None
        if coming is None or moment < _ripe(coming) or (last and self._still_owed(last, moment)):
            return last
        return coming

    def _still_owed(self, occurrence: Occurrence, moment: datetime) -> bool:
        if occurrence.pk not in self._standings:
            self._standings[occurrence.pk] = standing_of(occurrence)
        standing = self._standings[occurrence.pk]
        return standing.state != State.WAIVED and not (standing.received_at and standing.received_at < moment)


def _ripe(occurrence: Occurrence) -> datetime:
    start, deadline = occurrence.period_start, occurrence.deadline
    day = month_end(start) if deadline.lag and not deadline.daily else start
    return at(min(day, timezone.localdate(occurrence.due_at)))


def suggest_period(account: Account, file_type: str) -> str:
    """For the form that submits a file. Empty where nothing of that type is owed."""
    plan_ahead()
    found = Guess(_owed(account, file_type).filter(deadline__ended_at=None)).at(timezone.now())
    return found.period if found else ""


def assign_by_submission(deadline: Deadline) -> None:
    """Write the period on the file, so that it stays whatever becomes of the rule."""
    guess = Guess(_owed(deadline.account, deadline.file_type).filter(deadline__ended_at=None))
    why = phrase("It named none, and {name} goes by submission date.", name=deadline)
    for file in strays(deadline).filter(period="").order_by("created_at").only("created_at", "filing", "corrects"):
        # A correction is for its original's period, whenever it comes.
        family = OutboundFile.objects.filter(pk__in=kin(file) if file.filing or file.corrects else [file.pk])
        known = list(family.values_list("created_at", "period"))
        found = guess.at(min(known)[0]) if known else None
        implied = found.period if found and found.deadline.by_submission else ""
        if period := next((named for _, named in known if named), implied):
            with transaction.atomic():
                set_period(list(family.filter(period="").order_by("pk").select_for_update()), period, why)
