"""All protocols, the indexes that queries read, and the agenda of what happens next."""

import bisect
import heapq
import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .clock import Clock
from .content import Spool
from .options import Options
from .protocols import Protocol, State, system_of


@dataclass
class Shelf:
    """The protocols of one institution, or of one of its types, in the two orders that a query may ask for."""

    by_number: list[Protocol] = field(default_factory=list)
    by_change: dict[Protocol, None] = field(default_factory=dict)


class Registry:
    """Read and change it only inside `with registry.current()`."""

    def __init__(self, options: Options, clock: Clock) -> None:
        self.options = options
        self.clock = clock
        self.spool = Spool()
        self.protocols: dict[str, Protocol] = {}
        self.shelves: defaultdict[tuple[str, str | None], Shelf] = defaultdict(Shelf)
        self.inboxes: defaultdict[str, list[Protocol]] = defaultdict(list)
        self.finish_order = itertools.count(1)
        self.inspections: list[threading.Thread] = []
        self._last_number = 0
        self._millisecond = 0
        self._agenda: list[tuple[float, int, Callable[[float], None]]] = []
        self._ties = itertools.count()
        self._lock = threading.RLock()

    @contextmanager
    def current(self) -> Iterator[float]:
        """Lock, do what has fallen due since anyone last looked, and give the time."""
        with self._lock:
            now = self.clock.now()
            while self._agenda and self._agenda[0][0] <= now:
                at, _, step = heapq.heappop(self._agenda)
                step(at)
            yield now

    def plan(self, at: float, step: Callable[[float], None]) -> None:
        heapq.heappush(self._agenda, (at, next(self._ties), step))

    def add(self, protocol: Protocol, at: float) -> None:
        floor = self.options.first_protocol or self._last_number or int(time.time() * 100_000)
        self._last_number = max(self._last_number + 1, floor)
        protocol.number = str(self._last_number)
        protocol.system = protocol.system or system_of(protocol.file_type)
        self.protocols[protocol.number] = protocol
        for shelf in self._shelves_of(protocol):
            shelf.by_number.append(protocol)
        self.move(protocol, 2 if protocol.inbound else 1, at)

    def offer(self, protocol: Protocol, at: float) -> None:
        """Add an inbound file, available from now unless it says otherwise."""
        protocol.inbound, protocol.situation = True, "A_REC"
        asked = protocol.available_at
        protocol.available_at = (self.millisecond(at) if asked is None else round(asked * 1000)) / 1000
        self.add(protocol, at)
        bisect.insort(self.inboxes[protocol.institution], protocol, key=available_millisecond)
        if protocol.origin:
            protocol.origin.responses.append(protocol)

    def move(self, protocol: Protocol, code: int, at: float, reason: str = "") -> None:
        protocol.history.append(State(code, at, reason))
        for shelf in self._shelves_of(protocol):
            shelf.by_change.pop(protocol, None)
            shelf.by_change[protocol] = None

    def millisecond(self, at: float, *, close: bool = False) -> int:
        """The millisecond in which files now become available. A listing closes it, so its cursor skips none."""
        millisecond = max(self._millisecond, int(at * 1000))
        self._millisecond = millisecond + close
        return millisecond

    def _shelves_of(self, protocol: Protocol) -> tuple[Shelf, Shelf]:
        return self.shelves[protocol.institution, None], self.shelves[protocol.institution, protocol.file_type]


def available_millisecond(protocol: Protocol) -> int:
    return round((protocol.available_at or 0) * 1000)
