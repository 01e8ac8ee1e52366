"""Where each occurrence stands, worked out from its files every time. In doubt it is not met."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from django.db import models
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from backoffice.phrases import Phrase, phrase
from backoffice.wording import brasilia
from deadlines.days import at
from deadlines.filings import File, Filing, Progress, filings, read, rejections
from deadlines.models import Occurrence
from deadlines.wording import minute


class State(models.TextChoices):
    NOT_SUBMITTED = "not_submitted", _("Not yet submitted")
    ON_ITS_WAY = "on_its_way", _("On its way")
    STOPPED = "stopped", _("Stopped")
    REJECTED = "rejected", _("Rejected")
    MISSED = "missed", _("Missed")
    ACCEPTED = "accepted", _("Accepted")
    LATE = "late", _("Accepted late")
    WAIVED = "waived", _("Waived")


MET = {State.ACCEPTED, State.LATE}


@dataclass(frozen=True)
class Standing:
    occurrence: Occurrence
    state: State
    why: Phrase
    filing: Filing | None = None  # the one that the state rests on
    accepted: Sequence[Filing] = ()  # in order, whatever came after them

    @property
    def settled(self) -> bool:
        return self.state in {*MET, State.WAIVED}

    @property
    def at_risk(self) -> bool:
        return not self.settled and self.state != State.MISSED and self.occurrence.warn_at <= timezone.now()

    @property
    def needs_attention(self) -> bool:
        return self.at_risk or self.state in {State.MISSED, State.REJECTED, State.STOPPED}

    @property
    def received_at(self) -> datetime | None:
        """When STA had a whole filing that has not been rejected."""
        return self.filing.at if self.filing and self.filing.progress >= Progress.RECEIVED else None

    @property
    def words(self) -> Phrase:
        each, due = self.occurrence, minute(self.occurrence.due_at)
        if self.state == State.MISSED:
            return phrase("{what} missed its deadline of {due}. {why}", what=each, due=due, why=self.why)
        return phrase("{what}, due by {due}. {why}", what=each, due=due, why=self.why)


def standings(occurrences: QuerySet[Occurrence]) -> list[Standing]:
    """In order of due date."""
    found = []
    rows = occurrences.select_related("deadline__account").order_by("deadline")
    for deadline, group in groupby(rows, attrgetter("deadline")):
        each, by_period = list(group), defaultdict(list)
        files = read(deadline.files().filter(period__in=[occurrence.period for occurrence in each]))
        for file in files:
            by_period[file.period].append(file)
        rejected = rejections(files)
        found += [_judge(occurrence, by_period[occurrence.period], rejected) for occurrence in each]
    return sorted(found, key=attrgetter("occurrence.due_at", "occurrence.pk"))


def standing_of(occurrence: Occurrence) -> Standing:
    return standings(Occurrence.objects.filter(pk=occurrence.pk))[0]


def _judge(occurrence: Occurrence, files: Sequence[File], rejected: Mapping[str, datetime]) -> Standing:
    # What STA had before a period began is another period's, under the wrong name.
    opens = min(at(occurrence.period_start), occurrence.warn_at)
    timely = [file for file in files if not file.transmitted_at or file.transmitted_at >= opens]
    known = list(filings(timely, rejected))
    for receipt in occurrence.receipts:
        received, submitted = map(datetime.fromisoformat, (receipt["at"], receipt["submitted"]))
        known.append(Filing(Progress.COMPLETED, received, submitted, "", receipt["verdict"]))
    known.sort(key=attrgetter("at"))
    accepted = [filing for filing in known if filing.progress == Progress.COMPLETED]
    standing = _met(occurrence, accepted, known) if accepted else _open(occurrence, known, len(timely) < len(files))
    if occurrence.waiver and standing.state != State.ACCEPTED:
        return replace(standing, state=State.WAIVED, why=phrase("Waived: {reason}", reason=occurrence.waiver))
    return standing


def _met(occurrence: Occurrence, accepted: list[Filing], known: list[Filing]) -> Standing:
    first = accepted[0]
    others = [filing for filing in known if not filing.dismissed]
    later = [filing for filing in others if filing.at > accepted[-1].at]
    # What was submitted before a failure was known is no answer to it, whichever of them reached STA first.
    answered_until = max(filing.decided_at for filing in accepted)
    unanswered = [filing for filing in others if filing.decided_at > answered_until]
    if failed := [filing for filing in unanswered + later if filing.progress <= Progress.FAILED]:
        why = phrase(
            "{why} Another filing was accepted: if that one stands, dismiss the failed file.", why=_why(failed[-1])
        )
        return Standing(occurrence, _state(failed[-1]), why, failed[-1], accepted)
    why = _why(first)
    if later:
        why = phrase("{why} A later filing for the same period has not been accepted yet.", why=why)
    return Standing(occurrence, State.ACCEPTED if first.at <= occurrence.due_at else State.LATE, why, first, accepted)


def _open(occurrence: Occurrence, known: list[Filing], some_too_early: bool) -> Standing:
    hopeful = [filing for filing in known if filing.progress >= Progress.SENDING]
    filing = max(hopeful, key=attrgetter("progress")) if hopeful else known[-1] if known else None
    if filing:
        state, why = _state(filing), _why(filing)
    elif some_too_early:
        state, why = State.NOT_SUBMITTED, phrase("STA received its file before the period began, so it does not count.")
    else:
        state, why = State.NOT_SUBMITTED, phrase("Nothing has been submitted for this period.")
    in_time = filing and filing.progress == Progress.RECEIVED and filing.at <= occurrence.due_at
    return Standing(occurrence, state if in_time or timezone.now() <= occurrence.due_at else State.MISSED, why, filing)


def _state(filing: Filing) -> State:
    if filing.progress == Progress.REJECTED:
        return State.REJECTED
    return State.ON_ITS_WAY if filing.progress >= Progress.SENDING else State.STOPPED


def _why(filing: Filing) -> Phrase:
    match filing.progress:
        case _ if filing.trouble:
            return filing.trouble
        case Progress.COMPLETED if filing.verdict:
            return phrase("STA received it on {when}, and BCB accepted it.", when=brasilia(filing.at))
        case Progress.COMPLETED:
            return phrase("STA received it on {when}. It completed with no verdict.", when=brasilia(filing.at))
        case Progress.RECEIVED:
            return phrase("STA received it on {when}. The verdict has yet to come.", when=brasilia(filing.at))
        case Progress.SENDING:
            return phrase("STA has yet to confirm that it has {name}.", name=filing.name)
        case Progress.STOPPED:
            return phrase("{name} is paused.", name=filing.name)
        case Progress.FAILED:
            return phrase("{name} failed.", name=filing.name)
        case Progress.REJECTED:
            return phrase("{name} was rejected.", name=filing.name)
