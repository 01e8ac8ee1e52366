"""Responses to our filings. A response knows its filing by protocol number only."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from backoffice.models import Event
from inbound.choices import queue
from inbound.models import InboundFile, Status


@dataclass
class Filings:
    """What the sending side registers."""

    ours: Callable[[Collection[str]], Collection[str]] = lambda protocols: ()
    answered: Callable[[Sequence[str]], object] = lambda protocols: None


filings = Filings()


def fetch_responses(origins: Collection[str]) -> None:
    """Queue the responses to those that are ours, and have the filings' states refreshed."""
    if ours := list(filings.ours(origins)):
        _queue_responses(ours)
        filings.answered(ours)


def fetch_for_verdicts(events: Sequence[Event]) -> None:
    """A filing made by hand may be answered before its protocol becomes ours."""
    news = [each.data for each in events if each.kind in {"file.processing", "file.completed", "file.failed"}]
    if protocols := [data["protocol"] for data in news if data and data["protocol"]]:
        _queue_responses(protocols)


def _queue_responses(origins: Sequence[str]) -> None:
    # Found by origin alone first, or SQLite may prefer the index on status and read every waiting file.
    ids = list(InboundFile.objects.filter(origin__in=origins).values_list("pk", flat=True))
    if ids:
        responses = InboundFile.objects.filter(pk__in=ids, dismissed=False)
        queue(responses.filter(status=Status.WAITING), hand_on=True)
        responses.filter(status=Status.QUEUED).update(hand_on=True)
