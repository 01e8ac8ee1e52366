"""Conditions without which a node refuses to work. Higher apps register them."""

from collections.abc import Callable

# Each raises a Refusal.
guards: list[Callable[[], None]] = []


def check_guards() -> None:
    for guard in guards:
        guard()
