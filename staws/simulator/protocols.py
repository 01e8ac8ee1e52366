"""What STA knows about one file, and its vocabulary of states and types."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .content import Content

STATES = {
    1: "Protocolo gerado",
    2: "Arquivo disponível para download",
    5: "Transmissão iniciada",
    10: "Transmissão finalizada",
    15: "Arquivo em processo de montagem ou validação de formato",
    20: "Arquivo recebido no Bacen",
    25: "Arquivo entregue para o destinatário",
    30: "Arquivo em processamento pela aplicação de negócio",
    35: "Arquivo aceito",
    45: "Arquivo cancelado",
    55: "Arquivo inconsistente",
    65: "Arquivo rejeitado",
    70: "Download iniciado",
    75: "Download finalizado",
    97: "Arquivo processado",
    98: "Processamento ainda não concluído",
}
CANCELLED = 45

CODES = {
    "ACOS010": "4010",
    "ACOS016": "4016",
    "AJUD301": "5301",
    "AJUD302": "5302",
    "ALIM261": "2061",
    "ALIM262": "2062",
    "AMES101": "6101",
    "APIX001": "1201",
    "ARQTEST": "TEST",
    "ARSA2030": "2030",
    "ASCR326": "R326",
    "ASCR340": "R340",
    "ASCR345": "R345",
    "ASCR346": "R346",
}
_NAMES = {code: name for name, code in CODES.items()}


def type_name(name_or_code: str) -> str:
    return _NAMES.get(name_or_code, name_or_code)


def is_among(file_type: str, types: set[str]) -> bool:
    return file_type in types or CODES.get(file_type) in types


def system_of(file_type: str) -> str:
    return "STA" if file_type == "ARQTEST" else file_type[1:4]


class State(NamedTuple):
    code: int
    at: float
    reason: str = ""


@dataclass(slots=True, kw_only=True, eq=False)
class Protocol:
    institution: str
    file_type: str
    name: str
    size: int
    sha256: str
    number: str = ""
    inbound: bool = False
    user: str = ""
    system: str = ""
    note: str = ""
    recipients: list[dict[str, str]] = field(default_factory=list)
    content: Content | None = None
    history: list[State] = field(default_factory=list)
    # Stretches (start, stop) of the content that were uploaded, or downloaded if it is inbound.
    ranges: list[tuple[int, int]] = field(default_factory=list)
    origin: Protocol | None = None
    responses: list[Protocol] = field(default_factory=list)
    available_at: float | None = None
    situation: str | None = None
    # Set once someone chose its state, which the planned steps must then not undo.
    pinned: bool = False
    received_sha256: str | None = None
    finished_at: float | None = None
    finished_order: int | None = None
    uploads: int = 0
    downloads: int = 0
    bytes_received: int = 0
    first_request_at: float | None = None
    first_byte_at: float | None = None
    last_byte_at: float | None = None

    @property
    def state(self) -> int:
        return self.history[-1].code

    @property
    def created_at(self) -> float:
        return self.history[0].at

    @property
    def changed_at(self) -> float:
        return self.history[-1].at

    @property
    def takes_bytes(self) -> bool:
        return self.finished_at is None and self.state in (1, 5)

    def cover(self, start: int, stop: int) -> bool:
        """Record a stretch as transferred, and say whether the whole file now is."""
        merged: list[tuple[int, int]] = []
        for first, last in sorted([*self.ranges, (start, stop)]):
            if merged and first <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
            else:
                merged.append((first, last))
        self.ranges = merged
        return merged == [(0, self.size)]

    def ledger_entry(self) -> dict[str, Any]:
        return {
            "protocol": self.number,
            "direction": "inbound" if self.inbound else "outbound",
            "user": self.user or None,
            "origin": self.origin.number if self.origin else None,
            "history": [state.code for state in self.history],
            **{name: getattr(self, name) for name in _IN_LEDGER},
        }


_IN_LEDGER = (
    *("institution", "file_type", "system", "name", "note", "recipients", "sha256", "received_sha256", "size"),
    *("state", "situation", "created_at", "available_at", "finished_at", "finished_order"),
    *("uploads", "downloads", "bytes_received", "first_request_at", "first_byte_at", "last_byte_at"),
)
