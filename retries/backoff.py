def backoff(attempt: int, *, first: float, longest: float, jitter: float) -> float:
    """Seconds to wait after failed attempt number `attempt`, counted from 1.

    The wait triples each time, up to `longest`. `jitter`, from 0 to 1, takes up to a fifth off, so that what failed
    together does not return together.
    """
    return min(longest, first * 3.0 ** min(attempt - 1, 40)) * (1 - jitter / 5)
