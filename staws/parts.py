"""Cut a transfer into parts, and move them in parallel."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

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
    if len(parts) == 1:
        move(parts[0])
        return
    errors: list[BaseException] = []
    moving: set[Future[None]] = set()
    with run.threads(len(parts) or 1) as pool:  # it starts threads only as they are needed
        while moving or (parts and not errors):
            while parts and not errors and len(moving) < MAX_TRANSFERS():
                moving.add(pool.submit(move, parts.popleft()))
            done, moving = wait(moving, timeout=1, return_when=FIRST_COMPLETED)
            errors += filter(None, (each.exception() for each in done))
    if errors:
        raise min(errors, key=lambda error: isinstance(error, Interrupted))
