"""The calls that send a file: protocol, content and position."""

import re
import time

from . import verdicts
from .content import Stored
from .exchange import Exchange
from .messages import Refusal, Reply, invalid, leaf, linked_result, node, texts
from .protocols import CANCELLED, Protocol, is_among, type_name
from .registry import Registry

FORMATS = {"IdentificadorDocumento": r"[A-Z0-9-]{3,8}", "Hash": r"[0-9a-fA-F]{64}", "Tamanho": r"[1-9][0-9]{0,17}"}


def request_protocol(registry: Registry, exchange: Exchange) -> Reply:
    options, root = registry.options, exchange.parameters()
    given = texts(root, (*FORMATS, "NomeArquivo"), ("Observacao", "Destinatarios"))
    for name, pattern in FORMATS.items():
        if not re.fullmatch(pattern, given[name]):
            raise invalid(name)
    recipients = []
    for recipient in root.iterfind("Destinatarios/*"):
        if recipient.tag != "Destinatario":
            raise invalid(recipient.tag)
        recipients.append(texts(recipient, ("Unidade",), ("Dependencia", "Operador")))
    file_type = type_name(given["IdentificadorDocumento"])
    if is_among(file_type, options.unknown_types):
        raise invalid("IdentificadorDocumento")
    if is_among(file_type, options.refused_types):
        raise Refusal(403, f"Usuário não autorizado a transmitir o arquivo {file_type}")
    if int(given["Tamanho"]) > options.max_file_size:
        raise Refusal(400, "Tamanho informado maior que o permitido")

    protocol = Protocol(
        institution=exchange.institution,
        user=exchange.user,
        file_type=file_type,
        name=given["NomeArquivo"],
        note=given.get("Observacao", ""),
        recipients=recipients,
        size=int(given["Tamanho"]),
        sha256=given["Hash"].lower(),
        first_request_at=exchange.arrived_at,
    )
    with registry.current() as now:
        verdicts.open_protocol(registry, protocol, now)
    href = f"{exchange.base_url}/arquivos/{protocol.number}/conteudo"
    number = leaf("Protocolo", protocol.number)
    xml = linked_result(number, href=href, rel="conteudo", media_type="application/octet-stream")
    return Reply(201, xml, {"Location": href})


def upload(registry: Registry, exchange: Exchange) -> Reply:
    with registry.current():
        protocol = _own_protocol(registry, exchange, missing=Refusal(404))
        if exchange.media_type not in ("", "application/octet-stream"):
            raise Refusal(400, "O conteúdo deve ser enviado como application/octet-stream")
        start = _start_of_part(exchange, protocol.size)
        protocol.uploads += 1
        if protocol.uploads == 1 and "flaky" in protocol.name.lower():
            raise Refusal(503, "Serviço temporariamente indisponível")
        protocol.content = content = protocol.content or registry.spool.reserve(protocol.size)
    assert isinstance(content, Stored)

    position = start
    try:
        for data in exchange.body():
            with registry.current() as now:
                protocol.bytes_received += len(data)
                protocol.first_byte_at = protocol.first_byte_at or exchange.arrived_at
                if protocol.state == 1:
                    registry.move(protocol, 5, now)
            if protocol.takes_bytes:
                content.write(position, data)
            position += len(data)
    except ConnectionError:
        if registry.options.keep_cut_part and position > start:
            _keep(registry, protocol, start, position)
        raise
    if _keep(registry, protocol, start, position):
        return Reply(200)
    if protocol.state == CANCELLED:
        status = 410 if "content-range" in exchange.headers else registry.options.cancelled_put
        raise _cancelled(status, protocol)
    if registry.options.finished_put == 200:
        return Reply(200)
    raise Refusal(registry.options.finished_put, f"A transmissão do protocolo {protocol.number} já foi finalizada")


def position(registry: Registry, exchange: Exchange) -> Reply:
    options = registry.options
    with registry.current():
        protocol = _own_protocol(registry, exchange, missing=invalid("Protocolo"))
        cancelled = protocol.state == CANCELLED
        if cancelled and options.cancelled_position == "refused":
            raise _cancelled(400, protocol)
        if protocol.finished_at or (cancelled and options.cancelled_position == "finished"):
            situation, shown = "finalizada", str(options.full_ranges)
        elif protocol.ranges:
            situation, shown = "pendente", "listed"
        else:
            situation, shown = "não iniciada", options.empty_ranges
        listed = ";".join(f"{start}-{stop - 1}" for start, stop in protocol.ranges)
    ranges = leaf("RangesRecebidos", {"listed": listed, "blank": "", "absent": None}[shown])
    situation = leaf("Situacao", f"Transmissão {situation}")
    return Reply(200, node("Resultado", leaf("Protocolo", protocol.number), ranges, situation))


def _keep(registry: Registry, protocol: Protocol, start: int, stop: int) -> bool:
    """Count a stretch as received, unless the protocol is finished or cancelled by now."""
    with registry.current() as now:
        if not protocol.takes_bytes:
            return False
        if complete := protocol.cover(start, stop):
            protocol.last_byte_at = time.time()
            verdicts.finish(registry, protocol, now)
    if complete:
        verdicts.inspect(registry, protocol)
    return True


def _own_protocol(registry: Registry, exchange: Exchange, *, missing: Refusal) -> Protocol:
    protocol = registry.protocols.get(exchange.protocol_number)
    if not protocol:
        raise missing
    if protocol.institution != exchange.institution:
        raise Refusal(403, f"Protocolo {protocol.number} não pertence à instituição")
    if protocol.inbound:
        raise invalid("Protocolo")
    return protocol


def _start_of_part(exchange: Exchange, size: int) -> int:
    header = exchange.headers.get("content-range")
    if header is None:
        if exchange.length != size:
            raise Refusal(400, "O tamanho do conteúdo difere do tamanho informado")
        return 0
    if "," in header:
        raise Refusal(501, "Múltiplos ranges não são suportados")
    match = re.fullmatch(r"bytes ([0-9]{1,18})-([0-9]{1,18})/([0-9]{1,18})", header)
    if not match:
        raise invalid("Content-Range")
    first, last, total = map(int, match.groups())
    if not first <= last < total == size:
        raise Refusal(416)
    if exchange.length != last - first + 1:
        raise Refusal(400, "O tamanho do conteúdo difere do Content-Range")
    return first


def _cancelled(status: int, protocol: Protocol) -> Refusal:
    return Refusal(status, f"O protocolo {protocol.number} foi cancelado")
