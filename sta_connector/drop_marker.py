"""A marker may be empty, or hold `submit`'s options, one `name=value` a line."""

import re
from pathlib import Path
from typing import Any

from backoffice.filters import fold
from backoffice.phrases import Refusal, phrase
from backoffice.separators import split_list

MAX_BYTES = 16 * 1024
TEXTS = {"account", "period", "note"}
SWITCHES = {"zip": "compress", "allow_duplicate": "allow_duplicate"}
OPTIONS = {*TEXTS, *SWITCHES, "to"}
ANSWERS = dict.fromkeys(["yes", "true", "sim", "1"], True) | dict.fromkeys(["no", "false", "nao", "0"], False)


def read_marker(marker: Path) -> dict[str, Any]:
    """A comment says nothing. Nor does a line with no `=` that starts with no option, such as `OK` or a date."""
    if marker.stat().st_size > MAX_BYTES:
        raise Refusal(phrase("Its marker is larger than {limit} bytes.", limit=MAX_BYTES))
    try:
        text = marker.read_text(encoding="utf-8-sig")
    except UnicodeError, OSError:
        text = "\0"
    if "\0" in text:
        raise Refusal(phrase("Its marker cannot be read as UTF-8 text."))
    terms: dict[str, Any] = {}
    for line in map(str.strip, text.splitlines()):
        first_word = re.search(r"[a-z_]+", fold(line).replace("-", "_"))
        if line.startswith("#") or not ("=" in line or (first_word and first_word[0] in OPTIONS)):
            continue
        bare = line if first_word and first_word[0] == "note" else re.split(r"\s#", line)[0]  # a note may say "#2"
        name, *rest = (_unquoted(each.strip()) for each in re.split("[=:]", bare, maxsplit=1))
        name, value = fold(name).replace("-", "_").replace(" ", "_"), "".join(rest)
        if not rest or name not in OPTIONS or (name in SWITCHES and fold(value) not in ANSWERS):
            known = ", ".join(sorted(OPTIONS))
            raise Refusal(phrase("Its marker has the line “{line}”. The options are: {known}.", line=line, known=known))
        if name == "to":
            terms.setdefault("recipients", []).extend(split_list(value))
            continue
        given = ANSWERS[fold(value)] if name in SWITCHES else value
        if terms.setdefault(SWITCHES.get(name, name), given) != given:
            raise Refusal(phrase("Its marker gives {name} twice.", name=name))
    return terms


def _unquoted(text: str) -> str:
    return text[1:-1] if text[:1] in {'"', "'"} and text.endswith(text[0]) else text
