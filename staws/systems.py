import re
from collections.abc import Iterable

from backoffice.phrases import Refusal, phrase
from backoffice.separators import split_list


def clean_systems(texts: Iterable[str]) -> list[str]:
    """Codes of BCB systems, as people type them."""
    codes = {code for text in texts for code in split_list(text.upper())}
    for code in codes:
        if not re.fullmatch("[A-Z0-9]{3}", code):
            raise Refusal(phrase("“{text}” is not a BCB system. Its code has three letters, such as SCR.", text=code))
    return sorted(codes)
