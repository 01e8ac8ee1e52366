"""A listing has no names or origins. They come from queries of 100 protocols."""

import contextlib
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from backoffice.filters import fold
from backoffice.run import transactional
from config_overrides.catalog import LEASE_SECONDS
from inbound.models import InboundFile
from inbound.responses import fetch_responses
from staws.budget import Purpose
from staws.client import StaError
from staws.client.calls import MAX_PROTOCOLS
from staws.describe import Described, describe
from staws.link import Link, Links

# STA may not know of a file yet when it has only just listed it. After this long it goes without a name.
PATIENCE = timedelta(minutes=2)


class Namer:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._busy: set[int] = set()

    def start_due(self, ready: dict[int, Link]) -> None:
        now = timezone.now()
        due = InboundFile.objects.filter(describe_at__lte=now).order_by("describe_at")
        if not (ready.keys() - self._busy) or not due.exists():
            return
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
    with contextlib.suppress(StaError):
        _store(files, describe(link, Purpose.POLL, [file.protocol for file in files]))


@transactional
def _store(files: list[InboundFile], described: Described) -> None:
    for file in sorted(files, key=lambda file: file.pk):
        row = InboundFile.objects.filter(pk=file.pk)
        if found := described.files.get(file.protocol):
            sender = " ".join(filter(None, [found.sender.unit, found.sender.name])) if found.sender else ""
            names = {"file_name": found.name, "name_key": fold(found.name), "sender": sender, "note": found.note}
            row.update(describe_at=None, origin=found.origin, **names)
        elif timezone.now() - file.created_at > PATIENCE:
            row.update(describe_at=None)
    fetch_responses({found.origin for found in described.files.values() if found.origin})
