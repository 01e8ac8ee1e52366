"""How far each filing has got. A filing is one file, or the files that were submitted together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, auto
from itertools import batched

from django.db.models import QuerySet

from backoffice.models import Event
from backoffice.phrases import Phrase, phrase
from outbound.models import OutboundFile
from outbound.statuses import AT_STA, IN_LINE, Cause, Status
from staws.client.results import ACCEPTED


class Progress(IntEnum):
    """Worst first: a filing is as far as its worst part."""

    REJECTED = auto()
    FAILED = auto()
    STOPPED = auto()
    SENDING = auto()
    RECEIVED = auto()
    COMPLETED = auto()


@dataclass(frozen=True, slots=True)
class File:
    """The columns of an outbound file that decide a deadline."""

    id: str
    file_name: str
    period: str
    status: str
    cause: str
    dismissed: bool
    created_at: datetime
    updated_at: datetime
    transmitted_at: datetime | None
    completed_at: datetime | None
    filing: str | None
    part: int | None
    parts: int | None
    corrects: str | None
    attached_protocol: str
    sta_state__code: int | None

    @property
    def at(self) -> datetime:
        """When STA received it, or else when it was submitted. An unknown receipt is taken at its latest."""
        return self.transmitted_at or (self.updated_at if self.status in AT_STA else self.created_at)

    @property
    def progress(self) -> Progress:
        if self.status in AT_STA:
            return Progress.COMPLETED if self.status == Status.COMPLETED else Progress.RECEIVED
        if self.status in IN_LINE or self.attached_protocol:
            return Progress.SENDING
        if self.status == Status.FAILED:
            return Progress.REJECTED if self.cause in {Cause.REJECTED, Cause.INCONSISTENT} else Progress.FAILED
        return Progress.STOPPED


@dataclass(frozen=True, slots=True)
class Filing:
    progress: Progress
    at: datetime  # of its last part
    decided_at: datetime  # when it failed, or else when it was submitted
    name: str  # of the file that holds it back, if one does
    verdict: bool = False  # BCB accepted every part in so many words
    dismissed: bool = False
    trouble: Phrase | None = None


def read(files: QuerySet[OutboundFile]) -> list[File]:
    # A protocol that was entered by hand, and that STA did not confirm, leaves a record with nothing in it.
    real = files.exclude(has_content=False, protocol="", attached_protocol="").exclude(status=Status.CANCELLED)
    return [File(*row) for row in real.values_list(*File.__match_args__)]


def rejections(files: Iterable[File]) -> dict[str, datetime]:
    """When each part was last rejected. The trail still knows after a part is cleared or sent again."""
    ids = {pk for file in files if (file.parts or 1) > 1 for pk in (file.id, file.corrects) if pk}
    found: dict[str, datetime] = {}
    for some in batched(ids, 5000, strict=False):
        events = Event.objects.filter(subject__in=some, data__cause=Cause.REJECTED).order_by("id")
        found |= {pk: at for pk, kind, at in events.values_list("subject", "kind", "at") if kind == "file.failed"}
    return found


def filings(files: Iterable[File], rejected: Mapping[str, datetime]) -> Iterator[Filing]:
    groups = defaultdict(list)
    for file in files:
        groups[file.filing if (file.parts or 1) > 1 else file.id].append(file)
    for group in groups.values():
        yield _filing(
            group, [rejected[pk] for file in group for pk in (file.id, file.corrects) if pk and pk in rejected]
        )


def _filing(files: Sequence[File], rejected: Sequence[datetime]) -> Filing:
    last, failed = max(file.at for file in files), [file for file in files if file.status == Status.FAILED]
    dismissed, parts = bool(failed) and all(file.dismissed for file in failed), files[0].parts or 1
    failures = [*rejected, *(file.completed_at or file.updated_at for file in failed)]
    submitted = max(file.created_at for file in files)
    # BCB rejects a filing whole, so no part that it had by then counts any more.
    counted = [file for file in files if not (rejected and file.transmitted_at and file.at <= max(rejected))]
    ranked = sorted(counted, key=lambda file: (-file.progress, file.at), reverse=True)
    best = list({file.part: file for file in ranked}.values())
    if len(best) < parts:
        decided = max(failures, default=submitted)
        if rejected:
            why = phrase("BCB rejected a part, and with it the whole filing. Every part must be sent again.")
            return Filing(Progress.REJECTED, last, decided, "", dismissed=dismissed, trouble=why)
        why = phrase("Only {count} of the filing's {parts} parts are there.", count=len(best), parts=parts)
        progress = Progress.FAILED if failed else Progress.STOPPED
        return Filing(progress, last, decided, "", dismissed=dismissed, trouble=why)
    worst = min(best, key=lambda file: file.progress)
    verdict = all(file.sta_state__code == ACCEPTED for file in best)
    decided = max(failures) if worst.progress <= Progress.FAILED else submitted
    return Filing(worst.progress, max(file.at for file in best), decided, worst.file_name, verdict, dismissed)
