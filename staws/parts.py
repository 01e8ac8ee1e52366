"""Cut a transfer into parts, and move them in parallel."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from backoffice.run import Interrupted, Run
from config_overrides.catalog import MAX_TRANSFERS

MIB = 1024 * 1024
MAX_PART = 16 * MIB
MIN_PART = MIB


def gaps(size: int, have: Iterable[range]) -> list[range]:
    """What `have` leaves out of `size` bytes."""
    missing, at = [], 0
    for part in [*sorted(filter(None, have), key=lambda part: part.start), range(size, size)]:
        missing.append(range(at, min(part.start, size)))
        at = max(at, part.stop)
    return [gap for gap in missing if gap]


def total(ranges: Iterable[range]) -> int:
    return sum(map(len, ranges))


def cut(missing: Sequence[range], slots: int) -> list[range]:
    """Equal parts in whole rounds, so that the slots finish together."""
    rounds = math.ceil(total(missing) / (slots * MAX_PART)) or 1
    size = max(MIN_PART, math.ceil(total(missing) / (slots * rounds)))
    return [gap[start : start + size] for gap in missing for start in range(0, len(gap), size)]


def move_parts(run: Run, missing: Sequence[range], move: Callable[[range], None]) -> None:
    """After an error no further part starts, and it is raised once the parts in flight have ended."""
    parts = deque(cut(missing, MAX_TRANSFERS()))
    errors: list[Exception] = []

    def drain() -> None:
        while not errors:
            try:
                part = parts.popleft()
            except IndexError:
                return
            try:
                move(part)
            except Exception as error:
                errors.append(error)

    if len(parts) == 1:
        move(parts[0])
        return
    with run.threads(MAX_TRANSFERS()) as pool:
        for _ in range(min(len(parts), MAX_TRANSFERS())):
            pool.submit(drain)
    if errors:
        raise min(errors, key=lambda error: isinstance(error, Interrupted))
