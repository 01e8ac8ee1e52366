"""Accept files and put them in line. Once one is acknowledged, its bytes and its row survive any crash."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django import db
from django.db import transaction

from backoffice import quick
from backoffice.events import record
from backoffice.filters import fold
from backoffice.models import new_id
from backoffice.phrases import Phrase, Refusal, phrase
from outbound.intake import NoRoom, Source, clean_text, store
from outbound.lines import next_ticket
from outbound.models import Line, OutboundFile
from outbound.moves import file_event
from outbound.periods import parse_period
from outbound.requeue import release_held_back
from outbound.statuses import Status
from staws.file_types import find_type
from staws.models import Account
from staws.parties import parse_recipient

MAX_NOTE = 2000
MAX_RECIPIENTS = 100
BATCH = 200


@dataclass(frozen=True, kw_only=True)
class Submission:
    """What applies to every file of a call, as the user typed it."""

    account: Account
    file_type: str
    by: str
    note: str = ""
    recipients: Sequence[str] = ()
    compress: bool = False
    allow_duplicate: bool = False
    period: str = ""
    together: bool = False  # the files make one filing: all are accepted or none is
    corrects: OutboundFile | None = None


@dataclass(frozen=True)
class Receipt:
    """Either `file` or `refusal` is set."""

    name: str
    file: OutboundFile | None = None
    refusal: Phrase | None = None
    earlier: OutboundFile | None = None  # the record that it repeats, by content (refused) or by key (`file`)
    passing: bool = False  # the refusal was our own trouble, so the same file may be offered again


def submit(sources: Iterable[Source], submission: Submission) -> Iterator[Receipt]:
    """A receipt for each source, given once it is durable. A Refusal of the whole call comes before any of them."""
    policy = find_type(submission.file_type)
    shared = _shared_columns(submission, policy.name) | {
        "source_system": policy.system,
        "needs_approval": policy.needs_approval,
    }
    if submission.together:
        sources = sorted(sources, key=lambda source: natural_order(source.name))
    batch: list[Receipt] = []
    began = time.monotonic()
    try:
        for source in sources:
            batch.append(_stage(source, shared, compress=submission.compress or policy.compress))
            # Rows commit by the batch, which is faster, but no stored file waits long for the next.
            if not submission.together and (len(batch) == BATCH or time.monotonic() - began > 0.25):
                full, batch = batch, []
                yield from _commit(full, submission)
                began = time.monotonic()
    except BaseException:
        _unstage(batch)
        raise
    yield from _commit(batch, submission)


def natural_order(name: str) -> list[str | int]:
    """part2 comes before part10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split("([0-9]{1,30})", fold(name)))]


def _shared_columns(submission: Submission, file_type: str) -> dict[str, Any]:
    if len(submission.recipients) > MAX_RECIPIENTS:
        raise Refusal(phrase("A file has {limit} recipients at most.", limit=MAX_RECIPIENTS))
    columns = {
        "account": submission.account,
        "file_type": file_type,
        "submitted_by": submission.by,
        "note": clean_text(submission.note, what=phrase("The note"), limit=MAX_NOTE),
        "recipients": [asdict(parse_recipient(text)) for text in submission.recipients] or None,
        "allow_duplicate": submission.allow_duplicate,
        "period": parse_period(submission.period),
        "has_content": True,
    }
    if original := submission.corrects:
        if original.status != Status.FAILED or original.file_type != file_type:
            raise Refusal(phrase("A correction needs a failed file of the same type."))
        if original.account and original.account.institution_id != submission.account.institution_id:
            raise Refusal(phrase("A correction must come from the same institution as the original."))
        if original.period and columns["period"] not in {"", original.period}:
            raise Refusal(phrase("A correction keeps its original's period, {period}.", period=original.period))
        columns |= {"corrects": original.pk, "period": original.period or columns["period"]}
        columns |= {"filing": original.filing, "part": original.part, "parts": original.parts}
    return columns


def _stage(source: Source, shared: dict[str, Any], *, compress: bool) -> Receipt:
    file = OutboundFile(submission_key=source.key or None, **shared)
    try:
        stored = store(source, file.path, compress=compress)
    except Refusal as refusal:
        return Receipt(source.name, refusal=refusal.why, passing=isinstance(refusal, NoRoom))
    file.file_name, file.name_key, file.file_size = stored.name, fold(stored.name), stored.size
    file.checksum, file.source_checksum = stored.checksum, stored.source_checksum
    return Receipt(source.name, file)


def _unstage(receipts: Iterable[Receipt]) -> None:
    for receipt in receipts:
        if receipt.file and not receipt.earlier:
            receipt.file.path.unlink(missing_ok=True)


def _commit(staged: list[Receipt], submission: Submission) -> list[Receipt]:
    if not any(receipt.file for receipt in staged):
        return staged
    committing = False
    try:
        with transaction.atomic():
            receipts = _enqueue(staged, submission)
            committing = True
    except db.Error as error:
        # A commit whose reply PostgreSQL lost may have happened. Its content then stays, for the row or the sweep.
        if not committing or db.connection.vendor == "sqlite":
            _unstage(staged)
        why = phrase("The database did not confirm it: {why}", why=error)
        return [Receipt(each.name, refusal=why, passing=True) if each.file else each for each in staged]
    _unstage(before for before, after in zip(staged, receipts, strict=True) if after is not before)
    return receipts


def _enqueue(staged: list[Receipt], submission: Submission) -> list[Receipt]:
    files = [receipt.file for receipt in staged if receipt.file]
    line = Line.objects.get_or_create(institution_id=submission.account.institution_id, file_type=files[0].file_type)[0]
    ticket = next_ticket(line.pk)  # locks the line, so that racing submissions see each other
    keys = [file.submission_key for file in files if file.submission_key]
    by_key = {file.submission_key: file for file in OutboundFile.objects.filter(submission_key__in=keys)}
    known = OutboundFile.objects.with_content(*(h for file in files for h in file.hashes)).filter(line=line).live()
    by_hash = {} if submission.allow_duplicate else {h: file for file in known for h in file.hashes}

    receipts = []
    for receipt in staged:
        if (file := receipt.file) is None:
            pass
        elif earlier := by_key.get(file.submission_key):
            receipt = _repeated(receipt.name, file, earlier)
        elif earlier := next((by_hash[h] for h in file.hashes if h in by_hash), None):
            receipt = _duplicate(receipt.name, earlier)
        else:
            by_hash |= {} if submission.allow_duplicate else dict.fromkeys(file.hashes, file)
            by_key |= {file.submission_key: file} if file.submission_key else {}
        receipts.append(receipt)

    new = [receipt.file for receipt in receipts if receipt.file and not receipt.earlier]
    if submission.together and len(new) < len(receipts):
        return [_without_filing(each) for each in receipts]
    filing = new_id()
    for number, file in enumerate(new, 1):
        file.line, file.ticket = line, ticket
        if submission.together:
            file.filing, file.part, file.parts = filing, number, len(new)
    quick.insert(new)
    record(*(file_event(f, "submitted", phrase("{name} was submitted.", name=f), by=submission.by) for f in new))
    if submission.corrects and not submission.together:
        release_held_back(new, by=submission.by)
    return receipts


def _without_filing(receipt: Receipt) -> Receipt:
    """Nothing of a refused filing is saved, so no receipt may name one of its records."""
    if receipt.earlier and receipt.earlier._state.adding:
        return Receipt(receipt.name, refusal=phrase("It repeats {name}, of the same filing.", name=receipt.earlier))
    if receipt.refusal or receipt.earlier:
        return receipt
    why = phrase("Another file of the same filing was refused, or had been submitted before.")
    return Receipt(receipt.name, refusal=why)


def _repeated(name: str, file: OutboundFile, earlier: OutboundFile) -> Receipt:
    if file.hashes & earlier.hashes and (file.file_type, file.account_id) == (earlier.file_type, earlier.account_id):
        return Receipt(name, earlier, earlier=earlier)
    return Receipt(name, refusal=phrase("Its key was used for another file, record {id}.", id=earlier.pk))


def _duplicate(name: str, earlier: OutboundFile) -> Receipt:
    why = phrase(
        "The same content was submitted before as {name} (record {id}). To send it again, allow a duplicate.",
        name=earlier.file_name,
        id=earlier.pk,
    )
    return Receipt(name, refusal=why, earlier=earlier)
