"""A listing has no names or origins. They come from queries of 100 protocols."""

import contextlib
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from backoffice import quick
from backoffice.filters import fold
from backoffice.run import transactional
from config_overrides.catalog import LEASE_SECONDS
from inbound.models import InboundFile, Status
from inbound.responses import fetch_responses
from staws.budget import Purpose
from staws.client import StaError
from staws.client.calls import MAX_PROTOCOLS
from staws.describe import Described, describe
from staws.link import Link, Links

# STA may not know of a file yet when it has only just listed it. After this long a download goes without a name.
PATIENCE = timedelta(minutes=2)
# A file that waits may be a response, which only its origin shows, so it is asked about this long, ever more rarely.
PERSISTENCE = timedelta(days=7)
TRIES = 3

_any_due = quick.any_due(InboundFile, "describe_at")


class Namer:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._busy: set[int] = set()

    def start_due(self, ready: dict[int, Link]) -> None:
        if not (ready.keys() - self._busy) or not _any_due():
            return
        now = timezone.now()
        due = InboundFile.objects.filter(describe_at__lte=now).order_by("describe_at")
        for pk in ready.keys() - self._busy:
            with transaction.atomic():
                # Written as a sum so that the planner takes the small index on describe_at, not the account's.
                ours = due.alias(owner=F("account_id") + 0).filter(owner=pk).select_for_update(skip_locked=True)
                files: list[InboundFile] = list(ours[:MAX_PROTOCOLS])
                # Setting the next time is the claim: if this worker dies, the files simply come up again.
                again = now + timedelta(seconds=LEASE_SECONDS())
                InboundFile.objects.filter(pk__in=[file.pk for file in files]).update(describe_at=again)
            if files:
                self._busy.add(pk)
                self._links.run.spawn(partial(_ask, ready[pk], files), then=partial(self._busy.discard, pk))


def _ask(link: Link, files: list[InboundFile]) -> None:
    described = Described()
    for _ in range(TRIES):  # then no answer is the answer, or one unreadable reply would hold up 100 files for ever
        with contextlib.suppress(StaError):
            described = describe(link, Purpose.POLL, [file.protocol for file in files])
            break
    _store(files, described)


@transactional
def _store(files: list[InboundFile], described: Described) -> None:
    now = timezone.now()
    for file in sorted(files, key=lambda file: file.pk):
        if found := described.files.get(file.protocol):
            sender = " ".join(filter(None, [found.sender.unit, found.sender.name])) if found.sender else ""
            names = {"file_name": found.name, "name_key": fold(found.name), "sender": sender, "note": found.note}
            quick.update(InboundFile, {"id": file.pk}, {"describe_at": None, "origin": found.origin, **names})
        elif (age := now - file.created_at) > PATIENCE:
            row = InboundFile.objects.filter(pk=file.pk)
            again = now + age / 2 if age < PERSISTENCE else None
            if not row.filter(status=Status.WAITING, describe_at__isnull=False).update(describe_at=again):
                row.update(describe_at=None)
    fetch_responses({found.origin for found in described.files.values() if found.origin})
