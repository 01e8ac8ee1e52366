"""The calls that receive a file: the list of available ones, content and situation."""

import bisect
import re
import time
from email.utils import formatdate, parsedate_to_datetime
from itertools import islice
from urllib.parse import urlencode

from . import filters
from .clock import written
from .descriptions import describe_available
from .exchange import Exchange
from .limits import Limits
from .messages import Refusal, Reply, invalid, leaf, linked_result, node, texts
from .protocols import CANCELLED, Protocol, is_among
from .registry import Registry, available_millisecond


def available(registry: Registry, exchange: Exchange) -> Reply:
    options, given = registry.options, exchange.query(("dataHoraInicio", *filters.SHARED))
    since = filters.moment(given, "dataHoraInicio", milliseconds=True)
    if since is None:
        raise invalid("dataHoraInicio")
    shared = filters.shared_filter(given)

    def is_listed(protocol: Protocol) -> bool:
        hidden = options.hide_unreceivable and is_among(protocol.file_type, options.unreceivable_types)
        return shared(protocol) and not hidden and (options.list_received or protocol.situation == "A_REC")

    with registry.current() as now:
        inbox, until = registry.inboxes[exchange.institution], registry.millisecond(now, close=True)
        start = bisect.bisect_left(inbox, round(since * 1000), key=available_millisecond)
        stop = bisect.bisect_right(inbox, until, key=available_millisecond)
        found = list(islice(filter(is_listed, map(inbox.__getitem__, range(start, stop))), options.page_size + 1))
    following = found.pop() if len(found) > options.page_size else None
    if following:
        cursor = written(available_millisecond(following) / 1000)
    elif found:
        last = available_millisecond(found[-1]) if options.next_query == "after_result" else until
        cursor = written((last + 1) / 1000)
    else:
        cursor = given["dataHoraInicio"]

    children = [leaf("DataHoraProximaConsulta", cursor), *(describe_available(each, options) for each in found)]
    if not following:
        return Reply(200, node("Resultado", *children))
    # As in the manual's example, the link forgets identificadorDocumento.
    given.pop("identificadorDocumento", None)
    href = f"{exchange.base_url}/arquivos/disponiveis?{urlencode(given | {'dataHoraInicio': cursor})}"
    return Reply(200, linked_result(*children, href=href, rel="disponiveis", media_type="application/xml"))


def download(registry: Registry, exchange: Exchange) -> Reply:
    with registry.current() as now:
        protocol = _offered(registry, exchange)
        assert protocol.content
        headers = {
            "Content-Type": "application/octet-stream",
            "ETag": f'"{protocol.sha256[:32]}"',
            "Last-Modified": formatdate(int(protocol.created_at), usegmt=True),
            "X-Content-Hash": f"SHA-256 {protocol.sha256}",
        }
        _check_preconditions(exchange, etag=headers["ETag"], modified=int(protocol.created_at))
        ranged = "range" in exchange.headers and exchange.fault != "ignore_range"
        start, stop = _range(exchange.headers["range"], protocol.size) if ranged else (0, protocol.size)
        if ranged and registry.options.content_range:
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{protocol.size}"
        protocol.downloads += 1
        protocol.first_request_at = protocol.first_request_at or exchange.arrived_at
        protocol.first_byte_at = protocol.first_byte_at or time.time()
        if protocol.state == 2:
            registry.move(protocol, 70, now)

    def mark_received() -> None:
        with registry.current() as now:
            if protocol.cover(start, stop):
                protocol.situation = "REC"
                if protocol.state == 70:
                    protocol.finished_at, protocol.finished_order = now, next(registry.finish_order)
                    protocol.last_byte_at = time.time()
                    registry.move(protocol, 75, now)

    chunks = protocol.content.chunks(start, stop)
    return Reply(206 if ranged else 200, "", headers, chunks, stop - start, mark_received)


def change_situation(registry: Registry, limits: Limits, exchange: Exchange) -> Reply:
    given = texts(exchange.parameters(), ("Protocolos", "Situacao"))
    situation = filters.choice(given, "Situacao", ("A_REC", "REC"))
    with registry.current():
        protocols = filters.named_protocols(registry, limits, exchange, given, "Protocolos")
        if any(not protocol.inbound or protocol.state == CANCELLED for protocol in protocols):
            raise Refusal(400, "Somente arquivos recebidos ou a receber podem mudar de situação")
        for protocol in protocols:
            protocol.situation = situation
    return Reply(204)


def _offered(registry: Registry, exchange: Exchange) -> Protocol:
    protocol = registry.protocols.get(exchange.protocol_number)
    if not protocol:
        raise Refusal(404)
    if protocol.institution != exchange.institution or not protocol.inbound:
        raise Refusal(400, f"O protocolo {protocol.number} não é de um arquivo destinado à instituição")
    if is_among(protocol.file_type, registry.options.unreceivable_types):
        raise Refusal(403, f"Usuário não autorizado a receber o arquivo {protocol.file_type}")
    if protocol.state == CANCELLED:
        raise Refusal(410, "O arquivo não está mais disponível")
    return protocol


def _check_preconditions(exchange: Exchange, *, etag: str, modified: int) -> None:
    if exchange.headers.get("if-match", "*") not in ("*", etag):
        raise Refusal(412)
    if since := exchange.headers.get("if-unmodified-since"):
        try:
            if parsedate_to_datetime(since).timestamp() < modified:
                raise Refusal(412)
        except ValueError:
            raise invalid("If-Unmodified-Since") from None


def _range(header: str, size: int) -> tuple[int, int]:
    if "," in header:
        raise Refusal(501, "Múltiplos ranges não são suportados")
    match = re.fullmatch(r"bytes=([0-9]{1,18})-([0-9]{1,18})", header)
    if not match:
        raise invalid("Range")
    first, last = map(int, match.groups())
    if not first <= last < size:
        raise Refusal(416)
    return first, last + 1
