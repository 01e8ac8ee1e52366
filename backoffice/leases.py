"""A claim on a row is a lease: a fresh token, renewed while the work lives, timed by the database's clock."""

import logging
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache, lru_cache
from typing import Any

from django import db
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from backoffice import quick
from backoffice.models import Leased
from backoffice.phrases import Phrase, phrase
from backoffice.run import Interrupted, Run

log = logging.getLogger(__name__)

RENEW_SECONDS = 0.5
RELEASED: dict[str, Any] = {"lease_token": "", "lease_expires_at": None}
HAS_LEASE = Q(lease_expires_at__isnull=False)


@lru_cache(maxsize=64)
def from_now(seconds: float) -> Combinable:
    return Now() + timedelta(seconds=seconds)


@cache
def _expired(model: type[Leased]) -> Callable[[], list[tuple[Any, ...]]]:
    return quick.prepared(lambda: model._default_manager.filter(lease_expires_at__lt=Now()).values_list("pk"))


def recover[M: Leased](rows: QuerySet[M], crashed: Callable[[M, Phrase], object]) -> None:
    """Call `crashed`, which must release the row, for each one whose worker died or froze."""
    # Looking first, by the small index alone, spares an idle node the write lock.
    for (pk,) in _expired(rows.model)():
        try:
            with transaction.atomic():
                for row in rows.filter(pk=pk, lease_expires_at__lt=Now()).select_for_update(
                    skip_locked=True, of=["self"]
                ):
                    crashed(row, phrase("The worker stopped during this attempt."))
        except db.OperationalError, db.InterfaceError:
            raise
        except Exception:
            log.exception("Row %s could not be recovered. The others go on.", pk)


@dataclass(eq=False)
class Lease:
    row_id: Any
    token: str
    valid_until: float
    # Someone wants the work to stop at its next natural break.
    recalled: bool = field(default=False, init=False)

    def check(self) -> None:
        """A thawed worker learns here, with no query, that another may have taken over."""
        if time.monotonic() > self.valid_until:
            raise Interrupted


class Leases[M: Leased]:
    """The leases that one run holds on one table. Rows that match `recall` are asked to stop."""

    def __init__(self, run: Run, rows: QuerySet[M], seconds: Callable[[], float], *, recall: Q | None = None) -> None:
        self.working: dict[Lease, M] = {}
        self._run, self._rows, self._seconds, self._recall = run, rows, seconds, recall
        self._valid_until = 0.0
        run.every(RENEW_SECONDS, self._renew)

    def terms(self) -> dict[str, Any]:
        """The column values of a new claim. Write them to the rows, commit, and `start` each."""
        self._valid_until = time.monotonic() + self._seconds()
        return {"lease_token": uuid.uuid4().hex, "lease_expires_at": from_now(self._seconds())}

    def take(self, candidates: QuerySet[M], limit: int, **changes: Any) -> list[M]:
        """Claim the first free rows of `candidates`. Call it in a transaction."""
        free = candidates.filter(lease_token="").select_for_update(skip_locked=True, of=["self"])
        rows = list(free[:limit])
        if rows:
            changes |= self.terms()
            self._rows.filter(pk__in=[row.pk for row in rows]).update(**changes)
            for row in rows:
                vars(row).update(changes)
        return rows

    def start(self, row: M, work: Callable[[M, Lease], object]) -> None:
        lease = Lease(row.pk, row.lease_token, self._valid_until)
        self.working[lease] = row
        self._run.spawn(lambda: work(row, lease), then=lambda: self.working.pop(lease))

    def _renew(self) -> None:
        now, seconds = time.monotonic(), self._seconds()
        # A lease that lapsed stays lapsed: its transfers have stopped counting against the shared limits.
        live = [lease for lease in self.working if lease.valid_until > now]
        if not live:
            return
        ours = self._rows.filter(pk__in=[x.row_id for x in live], lease_token__in={x.token for x in live})
        with transaction.atomic():
            # Waiting for a locked row could deadlock with an operator's batch. It is renewed next time.
            renewed = set(ours.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))
            ours.filter(pk__in=renewed).update(lease_expires_at=from_now(seconds))
        kept = set(ours.values_list("pk", "lease_token"))
        recalled = set(ours.filter(self._recall).values_list("pk", flat=True)) if self._recall else set()
        for lease in live:
            if (lease.row_id, lease.token) not in kept:
                lease.valid_until = 0
            elif lease.row_id in renewed and lease.valid_until > time.monotonic():
                lease.valid_until = now + seconds
            lease.recalled |= lease.row_id in recalled
