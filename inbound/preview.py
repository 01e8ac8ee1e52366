"""The start of a received file as text, also from inside a ZIP or gzip."""

import codecs
import gzip
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from backoffice.phrases import Phrase, bounded, phrase

MAX_BYTES = 256 * 1024  # expanded, over all the members of a ZIP
MAX_MEMBERS = 20
# The UTF-32 marks come first, since one of them starts with a UTF-16 mark.
MARKS = [
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8-sig"),
    ((b"<\0?\0",), "utf-16-le"),
    ((b"\0<\0?",), "utf-16-be"),
]


@dataclass(frozen=True)
class Piece:
    name: str  # of the ZIP member, or empty
    text: str
    remark: Phrase | None = None


def preview(path: Path) -> list[Piece]:
    try:
        with path.open("rb") as stream:
            start = stream.read(MAX_BYTES + 1)
        if start.startswith(b"PK\x03\x04"):
            return _members(path)
        if start.startswith(b"\x1f\x8b"):
            with gzip.open(path) as expanded:
                start = expanded.read(MAX_BYTES + 1)
        return [_piece("", start, MAX_BYTES)]
    except FileNotFoundError:
        return [Piece("", "", phrase("The stored content is missing."))]
    except OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error:
        return [Piece("", "", phrase("The archive is damaged or encrypted. Download the file to look into it."))]


def _members(path: Path) -> list[Piece]:
    pieces, room = [], MAX_BYTES
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        for member in members[:MAX_MEMBERS]:
            name = bounded(member.filename, 200)
            # zipfile expands other methods without a bound.
            if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                pieces.append(Piece(name, "", phrase("Its compression method has no preview.")))
                continue
            with archive.open(member) as stream:
                start = stream.read(room + 1)
            pieces.append(_piece(name, start, room))
            if (room := room - len(start)) <= 0:
                break
    if len(pieces) < len(members):
        pieces.append(Piece("", "", phrase("Files not shown: {count}.", count=len(members) - len(pieces))))
    return pieces


def _piece(name: str, start: bytes, room: int) -> Piece:
    declared = re.match(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]{1,40})""", start)
    marked = next((encoding for marks, encoding in MARKS if start.startswith(marks)), None)
    encoding = marked or (declared[1].decode() if declared else "utf-8")
    try:
        text = start[:room].decode(encoding, errors="replace")
    except LookupError, UnicodeError:
        return Piece(name, "", phrase("It declares an unknown encoding, {encoding}.", encoding=encoding))
    if "\0" in text:
        return Piece(name, "", phrase("It is not text. Download the file to look into it."))
    remark = phrase("Only the start is shown. Download the file for the rest.") if len(start) > room else None
    return Piece(name, bounded("\n".join(text.splitlines()), MAX_BYTES), remark)
