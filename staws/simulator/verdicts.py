"""What BCB does with a file: expire it, check it, judge it and answer it."""

import threading
from contextlib import suppress
from functools import partial

from .content import Content, sha256
from .messages import document, leaf, node
from .protocols import CANCELLED, STATES, Protocol, is_among
from .registry import Registry

LIFETIME = 48 * 3600
INSPECT_AT_ONCE = 4 * 2**20
REJECTION = "Documento rejeitado: a data-base informada não é válida para a instituição."
OUTCOMES = {
    "reject": (65, REJECTION),
    "inconsistent": (55, "O formato do arquivo não é válido."),
    "noverdict": (97, ""),
}
RESPONSE_TYPES = {"ACCS001": "ACCS002", "ASCR345": "ASCR346"}


def open_protocol(registry: Registry, protocol: Protocol, now: float) -> None:
    def expire(at: float) -> None:
        if protocol.takes_bytes:
            registry.move(protocol, CANCELLED, at, "Transmissão não finalizada em 48 horas.")

    registry.add(protocol, now)
    registry.plan(now + LIFETIME + registry.options.expiry_delay_seconds, expire)


def finish(registry: Registry, protocol: Protocol, now: float) -> None:
    """The last byte has arrived."""
    protocol.finished_at, protocol.finished_order = now, next(registry.finish_order)
    protocol.pinned = False
    registry.move(protocol, 10, now)
    seconds = registry.options.verdict_seconds
    if not registry.options.skip_states:
        registry.plan(now + seconds / 5, partial(_step, registry, protocol, 15, ""))


def inspect(registry: Registry, protocol: Protocol) -> None:
    """Hash a finished file and plan its states. Call it without the lock; a large file gets its own thread."""
    if protocol.size <= INSPECT_AT_ONCE:
        _inspect(registry, protocol)
        return

    def in_background() -> None:
        with suppress(ConnectionAbortedError):
            _inspect(registry, protocol)

    thread = threading.Thread(target=in_background, daemon=True)
    with registry.current():
        thread.start()
        registry.inspections = [thread, *(other for other in registry.inspections if other.is_alive())]


def decide(registry: Registry, protocol: Protocol, code: int, reason: str, at: float) -> None:
    """Move to a state, and answer it with a response file if it is a verdict that gets one."""
    reason = reason or (REJECTION if code == 65 else "")
    registry.move(protocol, code, at, reason)
    if code not in {"rejected": (65,), "all": (35, 65, 97), "never": ()}[registry.options.respond]:
        return
    report = node(
        "Resposta",
        leaf("Protocolo", protocol.number),
        leaf("Situacao", STATES[code]),
        leaf("Motivo", reason or "Documento processado sem críticas."),
    )
    xml, stem = document(report, registry.options.encoding), f"resposta_{protocol.number}"
    content = registry.spool.store_zipped(f"{stem}.xml", [xml], len(xml))
    response = _reply_to(protocol, RESPONSE_TYPES.get(protocol.file_type, "AMES102"), f"{stem}.zip", content)
    registry.offer(response, at)


def _inspect(registry: Registry, protocol: Protocol) -> None:
    assert protocol.content and protocol.finished_at
    options = registry.options
    protocol.received_sha256 = sha256(protocol.content)
    code, reason = next((outcome for word, outcome in OUTCOMES.items() if word in protocol.name.lower()), (35, ""))
    if protocol.received_sha256 != protocol.sha256:
        code, reason = options.wrong_hash_state, "O hash do arquivo recebido difere do hash informado."

    if code in (55, CANCELLED):
        steps = [(5, code, reason)]
    elif is_among(protocol.file_type, options.stuck_types):
        steps = [(2, 20, "")]
    else:
        steps = [(2, 20, ""), *([] if options.skip_states else [(3, 25, ""), (4, 30, "")]), (5, code, reason)]
    echo = _echo(registry, protocol) if protocol.file_type == "ARQTEST" and steps[-1][1] == 35 else None

    with registry.current() as now:
        for fifths, code, reason in steps:
            due = max(now, protocol.finished_at + options.verdict_seconds * fifths / 5)
            registry.plan(due, partial(_step, registry, protocol, code, reason))
        if echo:
            registry.plan(due, lambda at: None if protocol.pinned else registry.offer(echo, at))


def _step(registry: Registry, protocol: Protocol, code: int, reason: str, at: float) -> None:
    if not protocol.pinned:
        decide(registry, protocol, code, reason, at)


def _echo(registry: Registry, sent: Protocol) -> Protocol:
    assert sent.content
    content, name = sent.content, sent.name
    if not next(content.chunks(0, min(4, sent.size))).startswith((b"PK\x03\x04", b"\x1f\x8b")):
        content, name = registry.spool.store_zipped(name, content.chunks(0, sent.size), sent.size), f"{name}.zip"
    echo = _reply_to(sent, "ARQTEST", name, content)
    if not registry.options.echo_has_origin:
        echo.origin = None
    return echo


def _reply_to(sent: Protocol, file_type: str, name: str, content: Content) -> Protocol:
    return Protocol(
        institution=sent.institution,
        file_type=file_type,
        system=sent.system,
        name=name,
        size=content.size,
        sha256=sha256(content),
        content=content,
        origin=sent,
    )
