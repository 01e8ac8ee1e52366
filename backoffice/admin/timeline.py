"""A row's story, from the event trail and whatever else has a time."""

from dataclasses import dataclass
from datetime import datetime

from backoffice.models import Event

MAX_ENTRIES = 200
# By the last word of an event's kind.
TONES = {
    **dict.fromkeys(["completed", "received", "approved", "connected", "resumed", "closed"], "good"),
    **dict.fromkeys(["failed", "halted", "surprise", "opened", "refused"], "bad"),
    **dict.fromkeys(["retrying", "paused", "cancelled", "stop_requested", "waiting", "expired"], "warn"),
}


@dataclass(frozen=True)
class Entry:
    at: datetime
    text: object
    by: str = ""
    reason: str = ""
    tone: str = ""
    url: str = ""


def events_about(subject: str) -> list[Entry]:
    """The latest, oldest first."""
    events = Event.objects.filter(subject=subject).order_by("-id")[:MAX_ENTRIES]
    return [Entry(e.at, str(e), e.by, e.reason, TONES.get(e.kind.rpartition(".")[2], "")) for e in events][::-1]
