"""The job that works through the retry queue."""

import logging
import time
from collections import Counter
from functools import partial

from django import db
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backoffice import quick
from backoffice.leases import Lease, Leases, recover
from backoffice.phrases import Refusal, phrase
from backoffice.run import Run, transactional
from config_overrides.catalog import LEASE_SECONDS
from retries import attempts
from retries.handlers import Delivery, Reminder, Undelivered, handlers
from retries.models import RetryItem, State
from staws.routing import routable_here

log = logging.getLogger(__name__)

LANE_THREADS = 8
LOOK_SECONDS = 0.5

_any_waiting = quick.prepared(lambda: RetryItem.objects.filter(state=State.WAITING).values_list("pk")[:1])


def routable(kind: type[Delivery | Reminder]) -> QuerySet[RetryItem]:
    """What this node cannot route it leaves untouched, for a node that can."""
    items = RetryItem.objects.filter(item_type__in=[name for name, h in handlers.items() if isinstance(h, kind)])
    return items.filter(routable_here())


def _due(items: QuerySet[RetryItem], lane: str) -> QuerySet[RetryItem]:
    return items.filter(state=State.WAITING, lane=lane, next_retry_at__lte=timezone.now()).order_by("next_retry_at")


class Deliveries:
    """With `alone`, it takes only items whose worker crashed, and is given one turn at a time."""

    def __init__(self, run: Run, *, alone: bool = False) -> None:
        self._alone = alone
        self._leases = Leases(run, RetryItem.objects.all(), LEASE_SECONDS)
        self._lanes: list[str] = []
        self._lanes_until = 0.0

    def start_due(self) -> None:
        busy = Counter(item.lane for item in self._leases.working.values())
        for lane in self.lanes():
            room = 1 if self._alone else LANE_THREADS - busy[lane]
            # Claims cost less by the handful, so a busy lane waits until half its threads are free.
            if lane and (self._alone or room >= LANE_THREADS / 2):
                with transaction.atomic():
                    items = self._leases.take(_due(routable(Delivery), lane).filter(suspect=self._alone), room)
                for item in items:
                    self._leases.start(item, _deliver)
                if items and self._alone:
                    return

    def lanes(self) -> list[str]:
        """Those with something due. Each step is one seek in the index, however long the backlog."""
        if not self._leases.working and not _any_waiting():
            return []
        if time.monotonic() > self._lanes_until:
            heads = RetryItem.objects.filter(state=State.WAITING).order_by("lane", "next_retry_at")
            self._lanes, head = [], heads.values_list("lane", "next_retry_at").first()
            while head:
                if head[1] <= timezone.now():
                    self._lanes.append(head[0])
                head = heads.filter(lane__gt=head[0]).values_list("lane", "next_retry_at").first()
            self._lanes_until = time.monotonic() + LOOK_SECONDS * 0.9
        return self._lanes


def deliver(run: Run) -> None:
    deliveries = Deliveries(run)
    run.look(LOOK_SECONDS, deliveries.start_due)
    run.every(LOOK_SECONDS, lambda: _remind() if "" in deliveries.lanes() else None)
    run.every(2, partial(recover, routable(Delivery), partial(attempts.failed, crashed=True)))


def _remind() -> None:
    for item in _due(routable(Reminder), lane="")[:200]:
        handler = handlers[item.item_type]
        assert isinstance(handler, Reminder)
        try:
            with transaction.atomic():
                handler.due(item)
        except db.OperationalError, db.InterfaceError:
            raise
        except Exception as error:
            with transaction.atomic():
                attempts.failed(item, _unexpected(item, error).why)


def _deliver(item: RetryItem, lease: Lease) -> None:
    handler = handlers[item.item_type]
    assert isinstance(handler, Delivery)
    lease.check()
    try:
        what = handler.send(item)
    except db.OperationalError, db.InterfaceError:
        raise
    except Exception as error:
        failure = error if isinstance(error, Undelivered) else _unexpected(item, error)
        transactional(attempts.failed)(item, failure.why, not_before=failure.not_before, for_good=failure.for_good)
    else:
        transactional(attempts.succeeded)(item, what)


def _unexpected(item: RetryItem, error: Exception) -> Undelivered:
    if isinstance(error, Refusal):
        return Undelivered(error.why)
    log.error("Retry item %s met an unexpected error.", item.pk, exc_info=error)
    return Undelivered(phrase("An unexpected error ({name}); the log has the details.", name=type(error).__name__))
