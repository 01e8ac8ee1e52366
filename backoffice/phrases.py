"""Sentences that a worker writes now and an operator reads later, in the operator's own language. Free of Django."""

import errno
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

MAX_TEXT = 2000
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def bounded(text: object, limit: int = MAX_TEXT) -> str:
    """Outside text made fit for a database and a terminal: short, and without NUL or escape codes."""
    whole = str(text).replace("\r\n", "\n")
    return _UNSTORABLE.sub("\ufffd", whole if len(whole) <= limit else whole[: limit - 1] + "…")


@dataclass(frozen=True, slots=True)
class Phrase:
    template: str
    values: Mapping[str, str | Phrase]

    def __str__(self) -> str:
        return self.render(str)

    def render(self, translate: Callable[[str], str]) -> str:
        values = {k: v.render(translate) if isinstance(v, Phrase) else v for k, v in self.values.items()}
        return translate(self.template).format_map(values)

    def dump(self) -> list[Any]:
        return [self.template, {k: v.dump() if isinstance(v, Phrase) else v for k, v in self.values.items()}]

    @classmethod
    def load(cls, stored: list[Any]) -> Self:
        template, values = stored
        return cls(template, {k: cls.load(v) if isinstance(v, list) else v for k, v in values.items()})


def phrase(template: str, /, **values: object) -> Phrase:
    """`template` must be a literal: it is a key of the translation catalogue, and a format string."""
    return Phrase(template, {k: v if isinstance(v, Phrase) else bounded(v) for k, v in values.items()})


def verbatim(text: object) -> Phrase:
    """Someone else's words, which are never translated."""
    return Phrase("{text}", {"text": bounded(text)})


def system_error(error: OSError) -> Phrase:
    """The system's reason, without the path that the error may quote."""
    common = {
        errno.ENOENT: phrase("No such file or directory"),
        errno.EACCES: phrase("Permission denied"),
        errno.ENOSPC: phrase("No space left on device"),
        errno.EROFS: phrase("Read-only file system"),
        errno.EIO: phrase("Input/output error"),
    }
    return common.get(error.errno or 0) or verbatim(error.strerror or type(error).__name__)


def joined(lines: Sequence[Phrase], between: str = "\n") -> Phrase:
    values = {f"line{number}": line for number, line in enumerate(lines)}
    return Phrase(between.join(f"{{{name}}}" for name in values), values)


class Refusal(Exception):
    """Something cannot be done, for a reason worded for an operator."""

    def __init__(self, why: Phrase) -> None:
        super().__init__(str(why))
        self.why = why
