"""STA's limits for each institution, and the record of how near clients came to them."""

import threading
import time
from collections import Counter, defaultdict, deque
from typing import Literal

from .clock import Clock
from .connection import Connection
from .messages import Refusal
from .options import Options

TOO_MANY = {
    "queries": "Número de consultas por minuto excedido.",
    "commands": "Número de comandos por minuto excedido.",
}


class Transfer:
    def __init__(self, connection: Connection, peers: set[Transfer], lock: threading.Lock) -> None:
        self.connection = connection
        self._peers = peers
        self._lock = lock
        self._heard_at = time.monotonic()

    @property
    def is_silent(self) -> bool:
        return time.monotonic() - self._heard_at >= self.connection.options.silent_seconds

    def heard(self) -> None:
        # A frozen client that thaws has lost its slot to another, and is not counted again.
        if self.is_silent:
            self.close()
        self._heard_at = time.monotonic()

    def close(self) -> None:
        with self._lock:
            self._peers.discard(self)


class Limits:
    def __init__(self, options: Options, clock: Clock) -> None:
        self.options = options
        self.clock = clock
        self.peaks: Counter[str] = Counter()
        self.violations: list[str] = []
        self._transfers: defaultdict[str, set[Transfer]] = defaultdict(set)
        self._asked: defaultdict[tuple[str, str], deque[float]] = defaultdict(deque)
        self._served: defaultdict[tuple[str, str], deque[float]] = defaultdict(deque)
        self._lock = threading.Lock()

    def spend(self, institution: str, kind: Literal["queries", "commands"]) -> None:
        limit = self.options.queries_per_minute if kind == "queries" else self.options.commands_per_minute
        window = self.options.window_seconds
        with self._lock:
            now = self.clock.now()
            asked, served = self._asked[institution, kind], self._served[institution, kind]
            for times in (asked, served):
                while times and times[0] <= now - window:
                    times.popleft()
            asked.append(now)
            self.peaks[kind] = max(self.peaks[kind], len(asked))
            if len(served) >= limit:
                self.exceeded(institution, f"made {len(asked)} {kind} in {window:g} s", limit)
                raise Refusal(400, TOO_MANY[kind])
            served.append(now)

    def open_transfer(self, institution: str, connection: Connection) -> Transfer:
        limit, answer = self.options.max_transfers, self.options.past_max_transfers
        with self._lock:
            peers = self._transfers[institution]
            if len(peers) >= min(limit, self.peaks["transfers"]):
                # Their own threads may be asleep, and not know yet that the client has gone.
                peers -= {other for other in peers if other.is_silent or other.connection.peer_closed()}
            self.peaks["transfers"] = max(self.peaks["transfers"], len(peers) + 1)
            if len(peers) >= limit:
                self.exceeded(institution, f"had {len(peers) + 1} transfers open", limit)
                if answer == "drop":
                    raise ConnectionAbortedError
                if answer != "allow":
                    raise Refusal(int(answer), "Número de transmissões simultâneas excedido.")
            transfer = Transfer(connection, peers, self._lock)
            peers.add(transfer)
            return transfer

    def exceeded(self, institution: str, deed: str, limit: int) -> None:
        self.violations.append(f"Institution {institution} {deed}; the limit is {limit}.")
