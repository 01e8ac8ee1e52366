"""Transfer slots of an institution, shared by all nodes, jobs and accounts.

A run leases its fair share from the database, and passes those slots among its own threads, first to the file that
holds fewest. So a part costs no query, and a file that holds several slots yields one to any waiter.
"""

import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Now
from django.utils import timezone

from backoffice.leases import from_now
from backoffice.run import Interrupted, Run, in_job_thread
from config_overrides.catalog import LEASE_SECONDS, MAX_TRANSFERS
from staws import budget
from staws.models import SlotShare

REBALANCE_SECONDS = 0.25
# A frozen worker's last bytes may leave its buffers after its last renewal.
GRACE_SECONDS = 2


def fair_shares(limit: int, wanted: Sequence[int]) -> list[int]:
    """Deal the slots one at a time, in order, to those who want more."""
    shares = [0] * len(wanted)
    for turn in range(limit):
        for index, want in enumerate(wanted):
            if want > turn and sum(shares) < limit:
                shares[index] += 1
    return shares


def held_by_institution() -> dict[str, int]:
    return dict(SlotShare.objects.filter(expires_at__gt=Now()).values_list("institution").annotate(Sum("held")))


class _Turn(threading.Event):
    era = 0  # in which it was given its slot
    file_id = ""


class Slots:
    def __init__(self, run: Run, institution: str) -> None:
        self._institution, self._holder = institution, uuid.uuid4().hex
        self._lock = threading.Lock()
        self._waiters: list[_Turn] = []
        self._held = Counter[str]()  # by file
        self._capacity = self._peak = self._asked = 0
        self._valid_until = 0.0
        self._era = 0  # a lapse starts a new one, and voids the slots of the old
        run.every(REBALANCE_SECONDS, self._rebalance)
        run.at_end(SlotShare.objects.filter(pk=self._holder).delete)

    @contextmanager
    def hold(self, file_id: str, carry_on: Callable[[], None]) -> Iterator[Callable[[], None]]:
        """Wait for a slot, for as long as `carry_on` does not raise. Call what it gives before each chunk."""
        turn = _Turn()
        turn.file_id = file_id
        with self._lock:
            self._waiters.append(turn)
            self._peak = max(self._peak, self._held.total() + len(self._waiters))
            self._admit()
        try:
            if self._wants_more():
                self._ask_for_more()
            while not turn.wait(0.25):
                carry_on()
            carry_on()

            def check() -> None:
                if turn.era != self._era or time.monotonic() > self._valid_until:
                    raise Interrupted

            check()
            yield check
        finally:
            with self._lock:
                if turn.is_set():
                    self._held -= Counter([file_id])
                else:
                    self._waiters.remove(turn)
                self._admit()

    def _admit(self) -> None:
        if time.monotonic() > self._valid_until:
            return
        while self._waiters and self._held.total() < self._capacity:
            turn = min(self._waiters, key=lambda each: self._held[each.file_id])
            self._waiters.remove(turn)
            self._held[turn.file_id] += 1
            turn.era = self._era
            turn.set()

    def _wants_more(self) -> bool:
        return min(self._peak, MAX_TRANSFERS()) > self._asked

    @in_job_thread
    def _ask_for_more(self) -> None:
        if self._wants_more():
            self._rebalance()

    def _rebalance(self) -> None:
        started, limit, seconds = time.monotonic(), MAX_TRANSFERS(), LEASE_SECONDS()
        with self._lock:
            wanted, self._peak = min(self._peak, limit), self._held.total() + len(self._waiters)
        if not wanted and not self._asked:
            return
        with transaction.atomic():
            granted = self._lease(wanted, limit)
        with self._lock:
            # Judged only now, since the old share may have lapsed while this waited for the lock.
            if time.monotonic() > self._valid_until:
                self._era += 1
            self._capacity, self._asked, self._valid_until = granted, wanted, started + seconds
            self._admit()

    def _lease(self, wanted: int, limit: int) -> int:
        budget.lock(self._institution)
        live = SlotShare.objects.filter(institution=self._institution, expires_at__gt=Now())
        shares = {share.pk: share for share in live}
        new = SlotShare(self._holder, institution_id=self._institution, held=0, served_at=timezone.now())
        mine = shares.setdefault(self._holder, new)
        mine.wanted = wanted
        # Whoever has gone longest without any slot is dealt to first, so nobody starves when they are few.
        order = sorted(shares.values(), key=lambda share: (1, share.pk) if share.held else (0, share.served_at))
        fair = fair_shares(limit, [share.wanted for share in order])[order.index(mine)]
        granted = max(0, min(fair, limit - sum(share.held for share in order if share is not mine)))
        with self._lock:  # shrink before the database says so; grow only after it commits
            self._capacity = min(self._capacity, granted)
            mine.held = max(granted, self._held.total())
        if not wanted and not mine.held:  # threads may have been admitted while this waited for the lock
            SlotShare.objects.filter(pk=self._holder).delete()
            return 0
        if mine.held:
            mine.served_at = timezone.now()
        mine.expires_at = from_now(LEASE_SECONDS() + GRACE_SECONDS)
        mine.save()
        return granted


def forget_expired_shares() -> None:
    SlotShare.objects.filter(expires_at__lt=from_now(-3600)).delete()
