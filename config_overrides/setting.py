"""A typed setting that resolves as override, then environment, then default."""

import contextlib
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from backoffice import quick
from backoffice.phrases import Phrase, Refusal, phrase
from backoffice.run import in_job_thread
from config_overrides.models import ConfigOverride

CACHE_SECONDS = 1

type Source = Literal["override", "environment", "default"]

registry: dict[str, Setting[Any]] = {}
_overrides: dict[str, str] = {}
_fresh_until = 0.0
_stored = quick.prepared(lambda: ConfigOverride.objects.values_list("key", "value"))


@dataclass(frozen=True)
class Setting[T]:
    key: str
    default: T
    help: Phrase
    allowed: Phrase
    convert: Callable[[str], T]  # raises ValueError

    def __post_init__(self) -> None:
        registry[self.key] = self

    def __call__(self) -> T:
        return self.resolve()[0]

    @property
    def variable(self) -> str:
        return self.key.upper().replace(".", "_")

    def parse(self, text: str, *, name: str = "") -> T:
        try:
            return self.convert(text.strip())
        except ValueError:
            why = phrase(
                "{key} must be {allowed}, not “{text}”.", key=name or self.key, allowed=self.allowed, text=text
            )
            raise Refusal(why) from None

    def resolve(self) -> tuple[T, Source]:
        if time.monotonic() > _fresh_until:
            _load()
        if stored := _overrides.get(self.key):
            # Only SQL or an import can store a bad value, and it must not stop the workers.
            with contextlib.suppress(Refusal):
                return self.parse(stored), "override"
        return self.without_override()

    def without_override(self) -> tuple[T, Source]:
        # The prefix of the product's other variables is taken too, or a name typed with it would be ignored unseen.
        for name in (self.variable, f"STA_{self.variable}"):
            if text := os.environ.get(name):
                return self.parse(text, name=name), "environment"
        return self.default, "default"


@in_job_thread
def _load() -> None:
    global _overrides, _fresh_until
    if time.monotonic() > _fresh_until:
        _overrides = dict(_stored())
        _fresh_until = time.monotonic() + CACHE_SECONDS


def forget_cached() -> None:
    global _fresh_until
    _fresh_until = 0


def check_environment() -> None:
    for setting in registry.values():
        setting.without_override()


def as_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def whole(key: str, default: int, low: int, high: int, help: Phrase) -> Setting[int]:
    def convert(text: str) -> int:
        # Digits only: "1.000" is a thousand in Brazil and one elsewhere.
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ValueError
        return int(text)

    allowed = phrase("a whole number from {low} to {high}, in digits only", low=low, high=high)
    return Setting(key, default, help, allowed, convert)


def number(key: str, default: float, low: float, high: float, help: Phrase) -> Setting[float]:
    def convert(text: str) -> float:
        # Two decimals at most, so that a thousands separator is never read as a decimal one.
        if not (re.fullmatch(r"\d+([.,]\d\d?)?", text) and low <= (value := float(text.replace(",", "."))) <= high):
            raise ValueError
        return value

    allowed = phrase("a number from {low} to {high}, with two decimals at most", low=f"{low:g}", high=f"{high:g}")
    return Setting(key, default, help, allowed, convert)
