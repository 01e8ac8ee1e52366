"""The simulator as a test sees it: start, stop, and the controls that play BCB's part."""

import io
import os
from dataclasses import asdict
from email.utils import formatdate
from pathlib import Path
from typing import Any, Self

from . import control_api, verdicts
from .clock import Moment, to_seconds
from .content import Content, Generated, sha256
from .exchange import Exchange
from .faults import Script
from .messages import Reply
from .options import Options, checked
from .protocols import CANCELLED, Protocol, type_name
from .server import Server
from .service import CALLS, Service


class Simulator:
    def __init__(self, options: Options | None = None, port: int = 0) -> None:
        self.port = port
        self._service = Service(options or Options())
        self._registry = self._service.registry
        self._server: Server | None = None

    @property
    def options(self) -> Options:
        return self._service.options

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/staws"

    @property
    def password_url(self) -> str:
        return f"http://127.0.0.1:{self.port}/senhaws"

    def start(self) -> Self:
        if self._registry.spool.closing:
            raise RuntimeError("A stopped simulator has lost its files. To interrupt one, set options.outage.")
        self._server = self._server or Server(self.options, self.port, self._answer)
        self.port = self._server.port
        return self

    def stop(self) -> None:
        self._registry.spool.closing = True
        if self._server:
            self._server.stop()
            self._server = None
        for thread in self._registry.inspections:
            thread.join()
        self._registry.spool.file.close()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def configure(self, **changes: Any) -> dict[str, Any]:
        """Set options, all or none, and return every option."""
        for name, value in {name: checked(name, value) for name, value in changes.items()}.items():
            setattr(self.options, name, value)
        return {name: sorted(each) if isinstance(each, set) else each for name, each in asdict(self.options).items()}

    def add_user(self, user: str, password: str) -> None:
        """Add a user, or give one a fresh password and unlock it."""
        self._service.logins.add(user, password)

    def password_of(self, user: str) -> str:
        if user not in self._service.logins.users:
            raise ValueError(f"There is no user {user}.")
        return self._service.logins.users[user].password

    def add_inbound(
        self,
        institution: str,
        content: bytes | Path,
        *,
        file_type: str = "AMES102",
        name: str = "mensagem.txt",
        system: str | None = None,
        available_at: Moment | None = None,
        origin: str | None = None,
    ) -> str:
        protocol = _protocol(institution, self._store(content), file_type, name, system)
        protocol.available_at = None if available_at is None else to_seconds(available_at)
        protocol.origin = self._find(origin) if origin else None
        with self._registry.current() as now:
            self._registry.offer(protocol, now)
        return protocol.number

    def generate_inbound(
        self,
        institution: str,
        *,
        count: int = 1,
        size: int = 1024,
        file_type: str = "AMES102",
        system: str | None = None,
        available_at: Moment | None = None,
        per_timestamp: int = 10,
    ) -> list[str]:
        """Offer random files that take no room. Each `per_timestamp` of them share a millisecond."""
        if min(count, size, per_timestamp) < 1:
            raise ValueError("count, size and per_timestamp must be 1 or more.")
        first = None if available_at is None else to_seconds(available_at)
        protocols = [
            _protocol(institution, Generated(os.urandom(16), size), file_type, f"arquivo_{index}.bin", system)
            for index in range(count)
        ]
        with self._registry.current() as now:
            for index, protocol in enumerate(protocols):
                if first is not None:
                    protocol.available_at = first + index // per_timestamp / 1000
                elif index % per_timestamp == 0:
                    self._registry.millisecond(now, close=True)
                self._registry.offer(protocol, now)
        return [protocol.number for protocol in protocols]

    def withdraw(self, protocol: str) -> None:
        self.set_state(protocol, CANCELLED)

    def file_by_hand(self, user: str, content: bytes | Path, *, file_type: str, name: str) -> str:
        """Send a file as a person does in STA Web."""
        protocol = _protocol(user[:5], self._store(content), file_type, name)
        if not protocol.size:
            raise ValueError("STA takes no empty file.")
        protocol.user, protocol.bytes_received = user, protocol.size
        protocol.cover(0, protocol.size)
        with self._registry.current() as now:
            self._registry.add(protocol, now)
            self._registry.move(protocol, 5, now)
            verdicts.finish(self._registry, protocol, now)
        verdicts.inspect(self._registry, protocol)
        return protocol.number

    def set_state(self, protocol: str, code: int, reason: str = "") -> None:
        """Put a protocol in any state, where it stays."""
        with self._registry.current() as now:
            found = self._find(protocol)
            found.pinned = True
            verdicts.decide(self._registry, found, int(code), reason, now)

    def advance(self, seconds: float) -> None:
        if not 0 <= seconds <= 100 * 365 * 86_400:
            raise ValueError("The clock moves only forward, and by at most 100 years.")
        self._service.clock.offset += seconds

    def content(self, protocol: str) -> bytes:
        found = self._find(protocol)
        if not found.content or not (found.inbound or found.finished_at):
            raise ValueError(f"Protocol {protocol} does not have all its bytes.")
        return b"".join(found.content.chunks(0, found.size))

    def fail_next(self, call: str, fault: str | int, times: int = 1, skip: int = 0) -> None:
        if call not in (*CALLS.values(), "any"):
            raise ValueError(f"A call is one of {', '.join(CALLS.values())} or any, not {call!r}.")
        self._service.faults.script(Script(call, fault, times, skip))

    def ledger(self) -> dict[str, Any]:
        service = self._service
        with self._registry.current():
            return {
                "protocols": [protocol.ledger_entry() for protocol in self._registry.protocols.values()],
                "requests": dict(service.requests),
                "faults": dict(service.faults_served),
                "connections": service.connections,
                "refused_logins": service.logins.refused,
                **{f"peak_{kind}": service.limits.peaks[kind] for kind in ("transfers", "queries", "commands")},
                "violations": list(service.limits.violations),
            }

    def _answer(self, exchange: Exchange) -> Reply:
        if exchange.path.startswith(control_api.PREFIX):
            return control_api.answer(self, exchange)
        reply = self._service.answer(exchange)
        reply.headers["Date"] = formatdate(self._service.clock.now(), usegmt=True)
        return reply

    def _find(self, protocol: str) -> Protocol:
        if found := self._registry.protocols.get(str(protocol)):
            return found
        raise ValueError(f"There is no protocol {protocol}.")

    def _store(self, content: bytes | Path) -> Content:
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as source:
            return self._registry.spool.store(source)


def _protocol(institution: str, content: Content, file_type: str, name: str, system: str | None = None) -> Protocol:
    if len(institution) != 5:
        raise ValueError(f"An institution is the first 5 characters of a user, not {institution!r}.")
    return Protocol(
        institution=institution,
        file_type=type_name(file_type.strip().upper()),
        system=system or "",
        name=name,
        size=content.size,
        sha256=sha256(content),
        content=content,
    )
