"""What to do with each type of item. The app that owns a type registers its handler."""

from collections.abc import Callable
from dataclasses import dataclass

from backoffice.phrases import Phrase, Refusal
from retries.models import RetryItem


class Undelivered(Refusal):
    def __init__(self, why: Phrase, *, not_before: float = 0, for_good: bool = False) -> None:
        super().__init__(why)
        self.not_before, self.for_good = not_before, for_good


@dataclass(frozen=True)
class Delivery:
    """The item is the work. `send` runs on a work thread, and says what happened or raises Undelivered."""

    send: Callable[[RetryItem], Phrase]


@dataclass(frozen=True)
class Reminder:
    """The item only times work that is done elsewhere. Each function runs in a transaction, and closes the item."""

    due: Callable[[RetryItem], object]
    # These take the item, who and why, and raise a Refusal if they cannot.
    retry_now: Callable[[RetryItem, str, str], object]
    discard: Callable[[RetryItem, str, str], object]


handlers: dict[str, Delivery | Reminder] = {}
