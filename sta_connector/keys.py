"""Keys that are generated on first use. The settings call this, so it cannot use Django."""

import contextlib
import os
import secrets
from collections.abc import Callable
from pathlib import Path

from backoffice.content import creating, sync_folder


def kept(path: Path, generate: Callable[[], str]) -> str:
    if not path.exists():
        draft = path.with_name(f".{secrets.token_hex(8)}")
        with creating(draft) as stream:
            stream.write(f"{generate()}\n".encode())
        # A link fails if the name exists, so of two processes that start together, both use the first one's key.
        try:
            with contextlib.suppress(FileExistsError):
                os.link(draft, path)
        finally:
            draft.unlink()
        sync_folder(path.parent)
    return path.read_text().strip()
