"""The reference period that a file names: a month (2027-01) or a day (2027-01-31)."""

import contextlib
import re
from datetime import date

from backoffice.phrases import Refusal, phrase


def parse_period(text: str) -> str:
    """Takes ISO order, or day and month first as Brazil writes them. Empty text names no period."""
    if not text.strip():
        return ""
    # BCB's own documents write a month as 202701.
    spelled = re.sub(r"\A([0-9]{4})([0-9]{2})\Z", r"\1-\2", text.strip())
    numbers = [number.strip() for number in re.split("[-/.]", spelled, maxsplit=3)]
    if len(numbers[0]) != 4:
        numbers.reverse()
    if len(numbers) in {2, 3} and len(numbers[0]) == 4 and all(n.isdecimal() and len(n) <= 4 for n in numbers):
        year, month, day, *_ = *map(int, numbers), 1
        with contextlib.suppress(ValueError):
            if 1990 <= year <= 2999:
                return date(year, month, day).isoformat()[: 10 if len(numbers) == 3 else 7]
    raise Refusal(phrase("“{text}” is not a period. Write 2027-01 or 01/2027, or a day like 31/01/2027.", text=text))
