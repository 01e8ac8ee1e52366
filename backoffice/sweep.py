"""Remove stored content that has had no row for 48 hours."""

import contextlib
import time
from collections.abc import Callable
from itertools import batched
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from backoffice import content
from backoffice.events import event, record
from backoffice.phrases import phrase

GRACE_SECONDS = 48 * 3600
MARK = ".stray"


def sweep(kind: str, rows: QuerySet[Any], *, by: str, dry_run: bool, stop: Callable[[], bool]) -> int:
    """The time counts from a mark made when the row is first missed.

    A file's own age would not do: after a restore from backup, old content has only just lost its row.
    """
    removed = 0
    for folder in sorted(content.root(kind).glob("*/")):
        if stop():
            break
        names = {path.name for path in folder.iterdir() if path.info.is_file()}
        stray = {name for name in names if not name.endswith(MARK)}
        for chunk in batched(list(stray), 500, strict=False):
            stray -= set(rows.filter(pk__in=chunk).values_list("pk", flat=True))
        if not dry_run:
            for mark in {name for name in names if name.endswith(MARK)} - {name + MARK for name in stray}:
                (folder / mark).unlink(missing_ok=True)
        for name in stray:
            with contextlib.suppress(FileNotFoundError):  # another node got there first
                removed += _age(folder / name, marked=name + MARK in names, by=by, dry_run=dry_run)
    return removed


def sweep_uploads(*, dry_run: bool) -> int:
    """What a web worker was receiving when it was killed. None of it was ever acknowledged."""
    removed = 0
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).glob("*"):
        with contextlib.suppress(FileNotFoundError):  # its request has ended
            if path.is_file() and time.time() - path.stat().st_mtime > GRACE_SECONDS:
                if not dry_run:
                    path.unlink()
                removed += 1
    return removed


def _age(path: Path, *, marked: bool, by: str, dry_run: bool) -> bool:
    mark = path.with_name(path.name + MARK)
    overdue = marked and time.time() - mark.stat().st_mtime > GRACE_SECONDS
    if dry_run:
        return overdue
    if overdue:
        words = phrase("Content with no record was removed: SHA-256 {checksum}.", checksum=content.checksum(path))
        record(event("retention.swept", path.name, words, by=by))
        path.unlink()
        mark.unlink()
    elif not marked:
        mark.touch(mode=0o600)
    return overdue
