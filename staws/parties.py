"""Sisbacen users and recipients, as people type or paste them."""

import re

from backoffice.phrases import Refusal, phrase
from staws.client.results import Party

_PARTY = re.compile(r"(s-)?([a-z0-9]{5})(?:/?([a-z0-9]{4})(?:\.([\w.-]{1,60}))?)?", re.ASCII | re.IGNORECASE)


def _match(text: str) -> re.Match[str] | None:
    return _PARTY.fullmatch(re.sub(" ?([/.]) ?", r"\1", " ".join(text.split())))


def parse_user(text: str) -> tuple[str, str]:
    """The user as STA takes it, and its institution."""
    found = _match(text)
    if not found or not found[4]:
        raise Refusal(phrase("“{text}” is not a Sisbacen user. It looks like 12345/0001.name.", text=text))
    service, institution, branch, operator = found.groups("")
    return f"{service.lower()}{institution.upper()}{branch.upper()}.{operator}", institution.upper()


def parse_recipient(text: str) -> Party:
    if not (found := _match(text)):
        raise Refusal(phrase("“{text}” is not a recipient. Use 12345, 12345/0001 or 12345/0001.name.", text=text))
    return Party(found[2].upper(), (found[3] or "").upper(), found[4] or "")


def parse_protocol(text: str) -> str | None:
    """STA Web prints protocol 1474 as 1.474."""
    digits = text.strip()
    if re.fullmatch(r"[0-9]{1,3}(\.[0-9]{3}){1,5}", digits):
        digits = digits.replace(".", "")
    return str(int(digits)) if re.fullmatch("[0-9]{1,18}", digits) and int(digits) else None
