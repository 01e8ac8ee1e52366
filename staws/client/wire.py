"""STA's XML, both ways. Its Portuguese names stop here."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring
from zoneinfo import ZoneInfo

from backoffice.phrases import bounded
from staws.client.results import Available, AvailablePage, Party, Position, StaFile, State

BRASILIA = ZoneInfo("America/Sao_Paulo")
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def unwritable(text: str) -> str | None:
    """The first character that XML cannot carry."""
    found = _NOT_XML.search(text)
    return found and found.group()


def write_time(moment: datetime, precision: str = "seconds") -> str:
    return moment.astimezone(BRASILIA).replace(tzinfo=None).isoformat(timespec=precision)


def write_parameters(fields: Mapping[str, str], recipients: Sequence[Party] = ()) -> bytes:
    root = _fill(Element("Parametros"), fields)
    if recipients:
        group = SubElement(root, "Destinatarios")
        for each in recipients:
            party = {"Unidade": each.unit, "Dependencia": each.branch, "Operador": each.operator}
            _fill(SubElement(group, "Destinatario"), party)
    document: bytes = tostring(root, encoding="UTF-8", xml_declaration=True)
    return document


def _fill(parent: Element, fields: Mapping[str, str]) -> Element:
    for tag, text in fields.items():
        if text:
            SubElement(parent, tag).text = text
    return parent


def read_result(body: bytes) -> Element | None:
    try:
        root = fromstring(body)
    except ParseError, ValueError, LookupError:  # the last two: an encoding that the parser lacks
        return None
    return root if root.tag == "Resultado" else None


def read_error(result: Element) -> tuple[int, str] | None:
    error = result.find("Erro")
    return None if error is None else (_number(error, "Codigo") or 0, _text(error, "Descricao"))


# The readers below raise ValueError where a reply lacks what it must hold.


def read_protocol(element: Element) -> str:
    protocol = _text(element, "Protocolo")
    if not re.fullmatch("[0-9]{1,18}", protocol):
        raise ValueError(protocol)
    return protocol


def read_days(result: Element) -> int:
    return int(_text(result, "DiasVencimentoSenha"))


def read_position(result: Element) -> Position:
    subject, _, situation = _text(result, "Situacao").lower().partition(" ")
    if not subject.startswith("transmiss"):
        raise ValueError(situation)
    ends = re.findall(r"(\d+)\s*-\s*(\d+)", result.findtext("RangesRecebidos", ""))
    return Position(tuple(range(int(a), int(b) + 1) for a, b in ends), finished=situation == "finalizada")


def read_files(result: Element) -> list[StaFile]:
    return [_file(each) for each in result.findall("Arquivo")]


def read_page(result: Element, since: datetime) -> AvailablePage:
    files = tuple(
        Available(
            protocol=read_protocol(each),
            file_type=_text(each, "TipoArquivo"),
            document_code=_text(each, "CodigoDocumento"),
            system=_text(each, "Sistema"),
            size=_number(each, "TamanhoArquivo"),
            sha256=_text(each, "Hash").lower(),
            available_at=_time(each, "DataHoraDisponibilizacao"),
        )
        for each in result.findall("Arquivo")
    )
    more = any(link.get("rel") == "disponiveis" for link in result.findall("{*}link"))
    return AvailablePage(files, _time(result, "DataHoraProximaConsulta") or since, more)


def _file(element: Element) -> StaFile:
    current = element.find("EstadoAtual")
    if current is None:
        raise ValueError("EstadoAtual")
    # This path reads the history whichever of its two elements repeats.
    history = [_state(each) for each in element.findall("Historico/Estado")]
    if all(state.at for state in history):
        # Within one second the codes themselves give the order, but for 98, which comes before any verdict.
        history.sort(key=lambda state: (state.at, 31 if state.code == 98 else state.code))
    return StaFile(
        protocol=read_protocol(element),
        file_type=_text(element, "TipoArquivo"),
        document_code=_text(element, "CodigoDocumento"),
        current=_state(current),
        history=tuple(history),
        responses=tuple((each.text or "").strip() for each in element.findall("Respostas/Protocolo")),
        origin=_text(element, "ProtocoloOrigem"),
        sender=_party(element.find("Emissor")),
        recipient=_party(element.find("Destinatario")),
        name=_text(element, "NomeArquivoOrigem"),
        size=_number(element, "TamanhoArquivo"),
        sha256=_text(element, "Hash").lower(),
        note=_text(element, "Observacao"),
        available_at=_time(element, "DataHoraDisponibilizacao"),
    )


def _state(element: Element) -> State:
    return State(
        code=int(_text(element, "Codigo")),
        at=_time(element, "DataHora"),
        description=_text(element, "Descricao"),
        detail=_text(element, "DescricaoComplementar"),
    )


def _party(element: Element | None) -> Party | None:
    tags = ("Unidade", "Dependencia", "Operador", "NomeInstituicao")
    return None if element is None else Party(*(_text(element, tag) for tag in tags))


def _text(element: Element, tag: str) -> str:
    return bounded(element.findtext(tag, "").strip())


def _number(element: Element, tag: str) -> int | None:
    text = _text(element, tag)
    return int(text) if text.isdecimal() and len(text) < 19 else None


def _time(element: Element, tag: str) -> datetime | None:
    if not (text := _text(element, tag)):
        return None
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=BRASILIA)
