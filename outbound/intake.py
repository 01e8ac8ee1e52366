"""Take a file's bytes into our own storage, exactly as given or as a ZIP."""

import contextlib
import hashlib
import os
import stat
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from backoffice import content
from backoffice.phrases import Phrase, Refusal, phrase, system_error
from config_overrides.catalog import MAX_FILE_MIB
from staws.client.wire import unwritable

MAX_NAME = 255
COMPRESSED = (b"PK\x03\x04", b"\x1f\x8b")


class NoRoom(Refusal):
    """Our storage is at fault, not the file."""


@dataclass(frozen=True)
class Source:
    name: str
    chunks: Iterable[bytes]  # may raise a Refusal
    size: int | None = None  # if known, a file that is too large is refused unread
    key: str | None = None  # submitted again with the same key, it gives the first record

    @classmethod
    def from_path(cls, path: Path, *, key: str | None = None) -> Source:
        try:
            size = path.stat().st_size
        except OSError:
            size = None  # reading it gives the reason
        return cls(path.name or str(path), _read_steadily(path), size, key)


@dataclass(frozen=True)
class Stored:
    name: str
    size: int
    checksum: str
    source_checksum: str | None


def clean_text(text: str, *, what: Phrase, limit: int) -> str:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
    if bad := unwritable(text):
        why = phrase("{what} holds a character that XML cannot carry (U+{code}).", what=what, code=f"{ord(bad):04X}")
        raise Refusal(why)
    if len(text) > limit:
        raise Refusal(phrase("{what} is longer than {limit} characters.", what=what, limit=limit))
    return text


def check_size(size: int) -> None:
    if size > MAX_FILE_MIB() * 1024 * 1024:
        raise Refusal(
            phrase("It is larger than the limit of {limit} MiB (outbound.max_file_mib).", limit=MAX_FILE_MIB())
        )


def store(source: Source, target: Path, *, compress: bool) -> Stored:
    name = clean_text(source.name, what=phrase("The name"), limit=MAX_NAME)
    if not name or any(character in name for character in "/\\\t\r\n"):
        raise Refusal(phrase("The name is empty, or holds a slash, a tab or a line break."))
    check_size(source.size or 0)
    chunks = filter(None, source.chunks)
    if (first := next(chunks, None)) is None:
        raise Refusal(phrase("It is empty."))
    compress = compress and not first.startswith(COMPRESSED)
    try:
        with content.creating(target) as stream:
            _check_room(target, 0 if compress else source.size or 0)
            if compress:
                # A fixed date and system, so that the same file always makes the same ZIP.
                member = zipfile.ZipInfo(name)
                member.compress_type, member.create_system = zipfile.ZIP_DEFLATED, 0
                large = source.size is None or source.size > zipfile.ZIP64_LIMIT * 0.9
                with zipfile.ZipFile(stream, "w") as archive, archive.open(member, "w", force_zip64=large) as inner:
                    given = _copy(chain([first], chunks), inner, target)
            else:
                given = _copy(chain([first], chunks), stream, target)
            size = stream.tell()
        if compress:
            return Stored(f"{name}.zip", size, content.checksum(target), given)
    except OSError as error:
        with contextlib.suppress(OSError):
            target.unlink()
        raise NoRoom(phrase("It could not be stored: {why}.", why=system_error(error))) from error
    return Stored(name, size, given, None)


def _check_room(target: Path, size: int) -> None:
    if not content.has_room(target.parent, size):
        raise NoRoom(phrase("The disk is full."))


def _copy(chunks: Iterable[bytes], stream: IO[bytes], target: Path) -> str:
    digest, size = hashlib.sha256(), 0
    for chunk in chunks:
        size += len(chunk)
        check_size(size)
        _check_room(target, len(chunk))
        digest.update(chunk)
        stream.write(chunk)
    return digest.hexdigest()


def _read_steadily(path: Path) -> Iterator[bytes]:
    def stamp(facts: os.stat_result) -> tuple[int, ...]:
        return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns

    try:
        before = path.stat()
        if not stat.S_ISREG(before.st_mode):
            raise Refusal(phrase("It is not a regular file."))
        yield from content.read(path, stop=before.st_size)
        if stamp(path.stat()) != stamp(before):
            raise Refusal(phrase("It changed while it was being read. Submit it once it is complete."))
    except OSError as error:
        raise Refusal(phrase("It cannot be read: {why}.", why=system_error(error))) from error
