"""Which files are downloaded unasked.

Downloading marks a file as received for colleagues and other tools too, so by default only responses to our own
filings are.
"""

from collections.abc import Sequence
from itertools import batched

from django.db import transaction
from django.db.models import Case, Min, Q, QuerySet, Value, When
from django.utils import timezone

from backoffice.events import event, record
from backoffice.operations import BATCH, let_others_write
from backoffice.phrases import Phrase, Refusal, phrase
from backoffice.separators import split_list
from inbound.mailboxes import scan_again
from inbound.models import Choice, InboundFile, Status
from staws.accounts import subject_of
from staws.file_types import find_type
from staws.models import Account
from staws.systems import clean_systems


def history(account: Account) -> list[Choice]:
    """Newest first."""
    return list(Choice.objects.filter(account=account).order_by("-id"))


def describe_choice(choice: Choice | None) -> Phrase:
    if choice and choice.everything:
        return phrase("every file")
    if choice and (names := choice.systems + choice.file_types):
        return phrase("responses to our filings, and {names}", names=", ".join(names))
    return phrase("only responses to our filings")


def queue(files: QuerySet[InboundFile], *, hand_on: bool, **changes: object) -> int:
    now = timezone.now()
    # A download waits for its name, so a query that was put off is due now.
    changes["describe_at"] = Case(When(describe_at__isnull=False, then=Value(now)))
    return files.update(status=Status.QUEUED, download_at=now, hand_on=hand_on, updated_at=now, **changes)


def queue_chosen(account: Account, files: Sequence[InboundFile], choices: Sequence[Choice]) -> int:
    """Queue those of `files` that wait at STA and that the account has chosen."""
    groups: dict[bool, list[str]] = {True: [], False: []}
    for file in files:
        if choices and choices[0].covers(file):
            # The choice in force when it appeared decides, however late we learn of the file.
            then = next((choice for choice in choices if choice.chosen_at <= file.available_at), None)
            groups[choices[0].hand_on_earlier or bool(then and then.covers(file))].append(file.pk)
    waiting = InboundFile.objects.filter(status=Status.WAITING, dismissed=False)
    return sum(
        queue(waiting.filter(pk__in=ids), hand_on=hand_on, account=account) for hand_on, ids in groups.items() if ids
    )


def choose(
    *,
    account: Account,
    by: str,
    everything: bool = False,
    systems: Sequence[str] = (),
    file_types: Sequence[str] = (),
    hand_on_earlier: bool = False,
) -> int:
    """Replace the account's choice, and say how many files already listed it has queued."""
    if everything and (systems or file_types):
        raise Refusal(phrase("Choose every file, or some systems and types, but not both."))
    names = sorted({find_type(name).name for text in file_types for name in split_list(text)})
    choice = Choice(account=account, everything=everything, systems=clean_systems(systems), file_types=names)
    choice.hand_on_earlier = hand_on_earlier
    covered = Q() if everything else Q(system__in=choice.systems) | Q(file_type__in=names)
    waiting = InboundFile.objects.filter(covered, status=Status.WAITING, dismissed=False)
    with transaction.atomic():
        choice.save()
        words = phrase("Account {name} now downloads {what}.", name=account, what=describe_choice(choice))
        record(event("account.receives", subject_of(account), words, by=by, data={"hand_on_earlier": hand_on_earlier}))
        # Listing them again queues what this call does not: files filed under a sister account, or all, after a crash.
        oldest = waiting.filter(account__institution=account.institution_id).aggregate(at=Min("available_at"))["at"]
        if oldest:
            scan_again(account, oldest)
    queued, choices = 0, history(account)
    for ids in batched(list(waiting.filter(account=account).values_list("pk", flat=True)), BATCH, strict=False):
        queued += queue_chosen(account, list(InboundFile.objects.filter(pk__in=ids)), choices)
        let_others_write()
    return queued
