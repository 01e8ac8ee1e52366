"""What STA's replies say. Times are aware."""

from dataclasses import dataclass
from datetime import datetime

INCOMPLETE = frozenset({1, 5})
TRANSMITTED = frozenset({10, 15})
ACCEPTED, NO_VERDICT, REJECTED, INCONSISTENT, CANCELLED = 35, 97, 65, 55, 45
FINAL = frozenset({ACCEPTED, NO_VERDICT, REJECTED, INCONSISTENT, CANCELLED})
INBOUND = frozenset({2, 70, 75})


@dataclass(frozen=True, slots=True)
class Party:
    unit: str
    branch: str = ""
    operator: str = ""
    name: str = ""


@dataclass(frozen=True, slots=True)
class State:
    code: int
    at: datetime | None
    description: str
    detail: str


@dataclass(frozen=True, slots=True)
class StaFile:
    protocol: str
    file_type: str
    document_code: str
    current: State
    history: tuple[State, ...]  # oldest first
    responses: tuple[str, ...]
    origin: str
    sender: Party | None
    recipient: Party | None
    name: str
    size: int | None
    sha256: str
    note: str
    available_at: datetime | None

    @property
    def state(self) -> State:
        """The current state can lag behind a verdict that the history already shows."""
        if self.current.code in FINAL or not self.history or self.history[-1].code not in FINAL:
            return self.current
        return self.history[-1]

    @property
    def transmitted(self) -> State | None:
        """The first state which proves that STA had every byte."""
        return next((s for s in (*self.history, self.current) if s.code not in {*INCOMPLETE, CANCELLED}), None)


@dataclass(frozen=True, slots=True)
class Position:
    received: tuple[range, ...]
    finished: bool


@dataclass(frozen=True, slots=True)
class Available:
    protocol: str
    file_type: str
    document_code: str
    system: str
    size: int | None
    sha256: str
    available_at: datetime | None


@dataclass(frozen=True, slots=True)
class AvailablePage:
    files: tuple[Available, ...]
    next_since: datetime
    more: bool
