"""A marker may be empty, or hold `submit`'s options, one `name=value` a line."""

import re
from pathlib import Path
from typing import Any

from backoffice.filters import fold
from backoffice.phrases import Refusal, phrase

MAX_BYTES = 16 * 1024
TEXTS = {"account", "period", "note"}
SWITCHES = {"zip": "compress", "allow_duplicate": "allow_duplicate"}
ANSWERS = dict.fromkeys(["yes", "true", "sim", "1"], True) | dict.fromkeys(["no", "false", "nao", "0"], False)


def read_marker(marker: Path) -> dict[str, Any]:
    """A line with no `=` and no option's name, such as `OK` or a date, says nothing."""
    if marker.stat().st_size > MAX_BYTES:
        raise Refusal(phrase("Its marker is larger than {limit} bytes.", limit=MAX_BYTES))
    try:
        text = marker.read_text(encoding="utf-8-sig")
    except UnicodeError, OSError:
        text = "\0"
    if "\0" in text:
        raise Refusal(phrase("Its marker cannot be read as UTF-8 text."))
    terms: dict[str, Any] = {}
    for line in text.splitlines():
        if not (found := re.fullmatch(r"\s*([\w -]+?)\s*([=:])(.*)", line)):
            continue
        name, value = fold(found[1]).replace("-", "_").replace(" ", "_"), found[3].strip().strip('"')
        if name in TEXTS:
            terms[name] = value
        elif name == "to":
            terms["recipients"] = [*terms.get("recipients", ()), *value.replace(",", " ").split()]
        elif name in SWITCHES and fold(value) in ANSWERS:
            terms[SWITCHES[name]] = ANSWERS[fold(value)]
        elif found[2] == "=" or name in SWITCHES:
            known = ", ".join(sorted([*TEXTS, *SWITCHES, "to"]))
            raise Refusal(phrase("Its marker has the line “{line}”. The options are: {known}.", line=line, known=known))
    return terms
