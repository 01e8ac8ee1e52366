"""The simulator's time, which can be moved forward, and how STA writes it."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

BRASILIA = ZoneInfo("America/Sao_Paulo")

type Moment = datetime | float | str


class Clock:
    def __init__(self) -> None:
        self.offset = 0.0

    def now(self) -> float:
        return time.time() + self.offset


def written(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, BRASILIA).replace(tzinfo=None).isoformat(timespec="milliseconds")


def to_seconds(moment: Moment) -> float:
    """Seconds since the epoch. A time with no offset is Brasília's."""
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment)
    if isinstance(moment, datetime):
        return moment.replace(tzinfo=moment.tzinfo or BRASILIA).timestamp()
    return datetime.fromtimestamp(moment, BRASILIA).timestamp()
