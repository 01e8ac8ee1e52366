"""A limit on a whole attempt. One that never ends would keep its run from handing over, and so stop every lane."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from backoffice.phrases import phrase
from retries.handlers import Undelivered

TOO_SLOW = phrase("The endpoint did not answer in time.")
MOST_THREADS = 32  # of one lane, counting those given up, which nothing can stop


def within[R](seconds: float, lane: str, work: Callable[[], R]) -> R:
    """`work` must not use the database."""
    outcome = Future[R]()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    if sum(thread.name == lane for thread in threading.enumerate()) < MOST_THREADS:
        thread = threading.Thread(target=attempt, name=lane, daemon=True)
        thread.start()
        thread.join(seconds)
    if not outcome.done():
        raise Undelivered(TOO_SLOW)
    return outcome.result()
