"""Replies and refusals, and STA's XML in both directions."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr


@dataclass(slots=True)
class Reply:
    status: int
    xml: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    chunks: Iterable[bytes] = ()
    length: int = 0
    # Runs just before the last byte leaves, so that a client who has the reply also sees its effect.
    on_delivery: Callable[[], None] | None = None


class Refusal(Exception):
    """Ends a request with an error. With no description it has no body, as STA's 404, 412 and 416."""

    def __init__(self, status: int, description: str = "") -> None:
        error = node("Resultado", node("Erro", leaf("Codigo", status), leaf("Descricao", description)))
        self.reply = Reply(status, error if description else "")


def invalid(parameter: str) -> Refusal:
    return Refusal(400, f"Parâmetro {parameter!r} inválido")


def plain(status: int, content_type: str, body: bytes) -> Reply:
    return Reply(status, headers={"Content-Type": content_type}, chunks=[body], length=len(body))


def html_page(status: int, text: str) -> Reply:
    return plain(
        status, "text/html", f"<html><head><title>{text}</title></head><body>{text}<br></body></html>".encode()
    )


def node(tag: str, *children: str) -> str:
    inner = "".join(children)
    return f"<{tag}>{inner}</{tag}>" if inner else f"<{tag}/>"


def leaf(tag: str, value: object) -> str:
    """An element with text. None leaves it out."""
    return "" if value is None else node(tag, escape(str(value), {"\r": "&#13;"}))


def linked_result(*children: str, href: str, rel: str, media_type: str) -> str:
    link = f'<atom:link href={quoteattr(href)} rel="{rel}" type="{media_type}"/>'
    return f'<Resultado xmlns:atom="http://www.w3.org/2005/Atom">{"".join(children)}{link}</Resultado>'


def document(xml: str, encoding: str) -> bytes:
    return f'<?xml version="1.0" encoding="{encoding}" standalone="yes"?>{xml}'.encode(encoding, "xmlcharrefreplace")


def parse_parameters(body: bytes) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(body)
    except ElementTree.ParseError, ValueError, LookupError:
        raise Refusal(400, "O corpo da requisição não é um XML válido") from None
    if root.tag != "Parametros":
        raise invalid(root.tag)
    return root


def texts(parent: ElementTree.Element, required: Collection[str], optional: Collection[str] = ()) -> dict[str, str]:
    """The text of each child, refusing any that is unlisted, repeated or missing."""
    found: dict[str, str] = {}
    for child in parent:
        if child.tag in found or (child.tag not in required and child.tag not in optional):
            raise invalid(child.tag)
        found[child.tag] = child.text or ""
    for tag in required:
        if not found.get(tag, "").strip():
            raise invalid(tag)
    return found
