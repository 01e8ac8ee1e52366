"""The parameters that queries and the list of available files share."""

import re
from collections.abc import Callable, Collection, Mapping

from .clock import to_seconds
from .exchange import Exchange
from .limits import Limits
from .messages import Refusal, invalid
from .protocols import Protocol, type_name
from .registry import Registry

MAX_PROTOCOLS = 100
SHARED = ("dependencia", "identificadorDocumento", "sistemas")


def text(query: Mapping[str, str], name: str, pattern: str, *, required: bool = False) -> str:
    if (required or name in query) and not re.fullmatch(pattern, query.get(name, "")):
        raise invalid(name)
    return query.get(name, "")


def choice(query: Mapping[str, str], name: str, choices: Collection[str], *, required: bool = False) -> str:
    return text(query, name, "|".join(choices), required=required)


def moment(query: Mapping[str, str], name: str, *, milliseconds: bool = False) -> float | None:
    value = text(query, name, r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d" + r"\.\d{3}" * milliseconds)
    try:
        return to_seconds(value) if value else None
    except ValueError:
        raise invalid(name) from None


def shared_filter(query: Mapping[str, str]) -> Callable[[Protocol], bool]:
    branch = text(query, "dependencia", r"\w{1,4}")
    file_type = type_name(text(query, "identificadorDocumento", r"[A-Z0-9-]{3,8}"))
    systems = text(query, "sistemas", r"\w{3}(;\w{3}){0,99}")
    return (
        lambda protocol: (
            file_type in ("", protocol.file_type)
            and (not systems or protocol.system in systems.split(";"))
            # Inbound files are addressed to the whole institution.
            and (not branch or protocol.inbound or protocol.user[5:9] == branch.zfill(4))
        )
    )


def named_protocols(
    registry: Registry, limits: Limits, exchange: Exchange, given: Mapping[str, str], name: str
) -> list[Protocol]:
    numbers = text(given, name, r"[0-9]{1,18}(;[0-9]{1,18})*", required=True).split(";")
    if len(numbers) > MAX_PROTOCOLS:
        limits.exceeded(exchange.institution, f"named {len(numbers)} protocols in one call", MAX_PROTOCOLS)
        raise Refusal(400, f"Informe no máximo {MAX_PROTOCOLS} protocolos")
    found = {number: registry.protocols.get(number) for number in numbers}
    own = {number: each for number, each in found.items() if each and each.institution == exchange.institution}
    if foreign := [number for number in found if number not in own]:
        raise Refusal(400, f"Protocolo(s) {', '.join(foreign)} não pertence(m) à instituição")
    return list(own.values())
