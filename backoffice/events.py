"""The event trail. Record an event in the same transaction as its change."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import transaction

from backoffice import quick
from backoffice.models import Event
from backoffice.phrases import Phrase, bounded

log = logging.getLogger(__name__)

# Each is called inside the transaction, so what it writes commits with the change or not at all.
subscribers: list[Callable[[Sequence[Event]], None]] = []
_gathering = ContextVar[list[Event] | None]("gathering", default=None)


def event(
    kind: str, subject: str, words: Phrase, *, by: str = "", reason: str = "", data: dict[str, Any] | None = None
) -> Event:
    """An event not yet recorded. An empty `by` is the connector itself."""
    return Event(
        kind=kind,
        subject=bounded(subject, 200),
        message=str(words),
        words=words.dump(),
        by=bounded(by, 200),
        reason=bounded(reason.strip()),
        data=data,
    )


def record(*events: Event) -> None:
    if (gathering := _gathering.get()) is not None:
        gathering += events
    elif events:
        with transaction.atomic(savepoint=False):
            quick.insert(events)
            for subscriber in subscribers:
                subscriber(events)
            if log.isEnabledFor(logging.INFO):
                transaction.on_commit(lambda: _log(events))


@contextmanager
def together() -> Iterator[None]:
    """Record a block's events at its end, all at once. Use it inside a transaction that rolls back no savepoint."""
    with _gathering.set(events := list[Event]()):
        yield
    record(*events)


def _log(events: Sequence[Event]) -> None:
    for each in events:
        data = each.data or {}
        names = {"subject": each.subject, "file": data.get("file_name"), "protocol": data.get("protocol")}
        log.info("%s: %s", each.kind, each.message, extra={"about": {k: v for k, v in names.items() if v}})
