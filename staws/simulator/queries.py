"""`GET /arquivos`: the query by protocol and the advanced one."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice, takewhile

from . import filters
from .descriptions import describe
from .exchange import Exchange
from .limits import Limits
from .messages import Reply, invalid, node
from .protocols import Protocol, type_name
from .registry import Registry, Shelf

COMMON = ("tipoConsulta", "nivelDetalhe")
BY_PROTOCOL = (*COMMON, "protocolos", "origemResposta")
ADVANCED = (
    *COMMON,
    *filters.SHARED,
    *("dataHoraCriacaoInicio", "dataHoraCriacaoFim", "dataHoraInicio", "dataHoraFim"),
    *("codigoEstado", "situacaoTransmissao", "qtdMaxResultados", "ordenacao"),
)


def query(registry: Registry, limits: Limits, exchange: Exchange) -> Reply:
    given = exchange.query(BY_PROTOCOL + ADVANCED)
    kind = filters.choice(given, "tipoConsulta", ("PROT", "AVANC"), required=True)
    level = filters.choice(given, "nivelDetalhe", ("RES", "BAS", "COMPL"), required=True)
    with registry.current() as now:
        if kind == "PROT":
            found = _by_protocol(registry, limits, exchange)
        else:
            found = _advanced(registry, exchange.institution, exchange.query(ADVANCED))
        return Reply(200, node("Resultado", *(describe(each, level, registry.options, now) for each in found)))


def _by_protocol(registry: Registry, limits: Limits, exchange: Exchange) -> Iterable[Protocol]:
    given = exchange.query(BY_PROTOCOL)
    wanted = filters.choice(given, "origemResposta", ("RESP", "PROT_RESP"))
    named = filters.named_protocols(registry, limits, exchange, given, "protocolos")
    responses = [response for protocol in named for response in protocol.responses]
    return dict.fromkeys({"": named, "RESP": responses, "PROT_RESP": named + responses}[wanted])


def _advanced(registry: Registry, institution: str, given: Mapping[str, str]) -> Iterable[Protocol]:
    shared = filters.shared_filter(given)
    created_from, created_to = _period(given, "dataHoraCriacao")
    changed_from, changed_to = _period(given, "dataHora")
    state = filters.text(given, "codigoEstado", r"[0-9]{1,3}")
    situation = filters.choice(given, "situacaoTransmissao", ("REC", "A_REC"))
    most = int(filters.text(given, "qtdMaxResultados", r"[1-9][0-9]?|100") or 100)
    order = filters.choice(given, "ordenacao", ("PROT_ASC", "PROT_DESC", "DH_ASC", "DH_DESC")) or "DH_DESC"

    shelf = registry.shelves.get((institution, type_name(given.get("identificadorDocumento", "")) or None), Shelf())
    matches = (
        protocol
        for protocol in _in_order(shelf, order, changed_since=max(created_from, changed_from))
        if created_from <= protocol.created_at < created_to
        and changed_from <= protocol.changed_at < changed_to
        and (not state or protocol.state == int(state))
        and situation in ("", protocol.situation)
        and shared(protocol)
    )
    return islice(matches, most)


def _in_order(shelf: Shelf, order: str, *, changed_since: float) -> Iterable[Protocol]:
    """The shelf in the order asked for, without walking the part that is too old to match."""
    recent = takewhile(lambda protocol: protocol.changed_at >= changed_since, reversed(shelf.by_change))
    if order == "DH_DESC":
        return recent
    if order == "DH_ASC":
        return reversed(list(recent)) if changed_since else shelf.by_change
    by_number = sorted(recent, key=lambda protocol: int(protocol.number)) if changed_since else shelf.by_number
    return by_number if order == "PROT_ASC" else reversed(by_number)


def _period(given: Mapping[str, str], prefix: str) -> tuple[float, float]:
    start, end = filters.moment(given, f"{prefix}Inicio"), filters.moment(given, f"{prefix}Fim")
    if end is not None and (start is None or start > end):
        raise invalid(f"{prefix}Inicio")
    return start or 0, math.inf if end is None else end + 1
