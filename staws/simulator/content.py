"""Where the bytes of files live: in one temporary file, or nowhere when they can be generated again."""

import hashlib
import os
import tempfile
import threading
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO

CHUNK = 256 * 1024
# A prime, so that a part written at the wrong offset changes the file.
PERIOD = 65_521


class Spool:
    """A sparse file with a stretch for each content. It has no name, so even SIGKILL leaves nothing behind."""

    def __init__(self) -> None:
        self.closing = False
        self._end = 0
        self._lock = threading.Lock()

    @cached_property
    def file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(prefix="sta-simulator-", buffering=0)

    def reserve(self, size: int) -> Stored:
        with self._lock:
            self._end += size
            return Stored(self, self.file, self._end - size, size)

    def store(self, source: IO[bytes]) -> Stored:
        stored = self.reserve(source.seek(0, os.SEEK_END))
        source.seek(0)
        for position in range(0, stored.size, CHUNK):
            stored.write(position, source.read(min(CHUNK, stored.size - position)))
        return stored

    def store_zipped(self, name: str, chunks: Iterable[bytes], size: int) -> Stored:
        with tempfile.SpooledTemporaryFile(CHUNK) as scratch:
            with (
                zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                archive.open(name, "w", force_zip64=size > 2**30) as member,
            ):
                member.writelines(chunks)
            return self.store(scratch)


@dataclass(frozen=True, slots=True)
class Stored:
    spool: Spool
    file: IO[bytes]
    offset: int
    size: int

    def write(self, position: int, data: bytes) -> None:
        while data:
            written = os.pwrite(self.file.fileno(), data, self.offset + position)
            position, data = position + written, data[written:]

    def chunks(self, start: int, stop: int) -> Iterator[bytes]:
        for position in range(start, stop, CHUNK):
            if self.spool.closing:
                raise ConnectionAbortedError("The simulator has stopped.")
            yield os.pread(self.file.fileno(), min(CHUNK, stop - position), self.offset + position)


@dataclass(frozen=True, slots=True)
class Generated:
    seed: bytes
    size: int

    def chunks(self, start: int, stop: int) -> Iterator[bytes]:
        block = hashlib.shake_128(self.seed).digest(min(PERIOD, self.size))
        if stop - start > PERIOD:
            block *= 4
        while start < stop:
            chunk = block[start % PERIOD :][: stop - start]
            start += len(chunk)
            yield chunk


type Content = Stored | Generated


def sha256(content: Content) -> str:
    digest = hashlib.sha256()
    for chunk in content.chunks(0, content.size):
        digest.update(chunk)
    return digest.hexdigest()
