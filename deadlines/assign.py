"""Which period a file is for: an operator reassigns it, or enters a protocol that was filed by hand."""

import re
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from backoffice.events import event, record
from backoffice.filters import fold
from backoffice.models import new_id
from backoffice.phrases import Phrase, Refusal, phrase
from deadlines.models import Occurrence
from deadlines.rules import required
from outbound.attach import attach
from outbound.models import OutboundFile
from outbound.moves import file_event
from outbound.periods import parse_period
from outbound.statuses import Status
from staws.file_types import find_type
from staws.parties import parse_protocol

MAX_PROTOCOLS = 100


@transaction.atomic
def reassign(*, file: OutboundFile, period: str, by: str, reason: str) -> int:
    """The rest of its filing, its original and its corrections go with it. Returns how many files moved."""
    period, reason, ids = parse_period(period), required(reason), kin(file)
    files = list(OutboundFile.objects.filter(pk__in=ids).exclude(period=period).order_by("pk").select_for_update())
    if not period or not files:
        raise Refusal(phrase("Give a period other than the one that the file has."))
    left = Occurrence.objects.named_by(OutboundFile.objects.filter(pk__in=ids)).exclude(period=period)
    words = phrase("{name} was reassigned to {period}.", name=file, period=period)
    record(*(event("deadline.reassigned", each.subject, words, by=by, reason=reason) for each in left))
    set_period(files, period, phrase("An operator said so."), by=by, reason=reason)
    return len(files)


def kin(file: OutboundFile) -> set[str]:
    ids, found = set[str](), [(file.pk, file.filing, file.corrects)]
    while found:
        new, filings, originals = ({each for each in column if each} for column in zip(*found, strict=True))
        ids |= new
        linked = Q(filing__in=filings) | Q(pk__in=originals) | Q(corrects__in=new | originals)
        found = list(OutboundFile.objects.filter(linked).exclude(pk__in=ids).values_list("pk", "filing", "corrects"))
    return ids


def set_period(files: Sequence[OutboundFile], period: str, why: Phrase, *, by: str = "", reason: str = "") -> None:
    """The rows must be locked."""
    rows = OutboundFile.objects.filter(pk__in=[file.pk for file in files])
    left = Occurrence.objects.named_by(rows)
    rows.update(period=period)
    (left | Occurrence.objects.named_by(rows)).update(met_at=None)
    for file in files:
        words = phrase("Its period went from {old} to {new}. {why}", old=file.period or "-", new=period, why=why)
        record(file_event(file, "reassigned", words, by=by, reason=reason))


@transaction.atomic
def enter_protocols(*, occurrence: Occurrence, protocols: str, by: str, reason: str = "") -> list[OutboundFile]:
    """Each gets a record with no content, which counts only once STA confirms it. Several are one filing."""
    typed = re.findall(r"[^\s,;]+", protocols)
    if not 1 <= len(typed) <= MAX_PROTOCOLS:
        raise Refusal(phrase("Give from 1 to {limit} protocols.", limit=MAX_PROTOCOLS))
    numbers = list(dict.fromkeys(parse_protocol(text) or text for text in typed))
    deadline, filing, files = occurrence.deadline, new_id(), []
    for part, number in enumerate(numbers, 1):
        name = f"STA Web {number}"
        file = OutboundFile.objects.create(
            account=deadline.account,
            file_type=deadline.file_type,
            source_system=find_type(deadline.file_type).system,
            period=occurrence.period,
            file_name=name,
            name_key=fold(name),
            file_size=0,
            status=Status.PAUSED,
            submitted_by=by,
            **({"filing": filing, "part": part, "parts": len(numbers)} if len(numbers) > 1 else {}),
        )
        attach(file_id=file.pk, protocol=number, by=by, reason=reason, other_bytes=True)
        files.append(file)
    words = phrase("Filed by hand, to be checked with STA: {protocols}.", protocols=", ".join(numbers))
    record(event("deadline.protocol_entered", occurrence.subject, words, by=by, reason=reason))
    return files
