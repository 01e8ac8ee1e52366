"""Stored file content. It is named by its row's id, never by anything that a user or STA wrote."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from django.db import transaction

CHUNK = 256 * 1024
RESERVE = 32 * 1024 * 1024


def root(kind: str) -> Path:
    return Path(settings.STA_DATA_DIR, "files", kind)


def path(kind: str, row_id: str) -> Path:
    # An imported row may have any text as its id, and has no content.
    name = row_id if row_id.replace("-", "").isalnum() else str(uuid.uuid5(uuid.NAMESPACE_OID, row_id))
    return root(kind) / name[-2:] / name


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def has_room(folder: Path, size: int) -> bool:
    """Content never takes the disk's last bytes: the database needs them to follow what is under way."""
    return shutil.disk_usage(folder).free >= size + RESERVE


def private(name: str, flags: int) -> int:
    """An opener for files that only the service's user may read."""
    return os.open(name, flags, 0o600)


@contextmanager
def creating(target: Path) -> Iterator[BinaryIO]:
    """A new file that survives a power cut once the block ends, and is gone if the block raises."""
    make_folder(target.parent)
    try:
        with open(target, "wb", opener=private) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        sync_folder(target.parent)
    except BaseException:
        target.unlink(missing_ok=True)
        raise


def remove_on_commit(paths: Sequence[Path]) -> None:
    """Never before the row is gone. The sweep takes what a crash leaves between the two."""

    def remove() -> None:
        for each in paths:
            each.unlink(missing_ok=True)

    transaction.on_commit(remove)


def read(source: Path, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    with source.open("rb", buffering=0) as stream:
        left = (os.fstat(stream.fileno()).st_size if stop is None else stop) - stream.seek(start)
        while left > 0 and (chunk := stream.read(min(CHUNK, left))):
            left -= len(chunk)
            yield chunk


def checksum(source: Path) -> str:
    with source.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
