"""Log formats. A record's `about` names the file and the protocol that it concerns."""

import json
import logging
from datetime import UTC, datetime


def _facts(record: logging.LogRecord) -> dict[str, str]:
    return {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": record.getMessage(),
    }


class Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        about = (
            f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in getattr(record, "about", {}).items()
        )
        # One line a record, so that text from outside cannot pose as another record.
        line = " ".join(" ".join([*_facts(record).values(), *about]).splitlines())
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        trace = {"exception": self.formatException(record.exc_info)} if record.exc_info else {}
        return json.dumps(_facts(record) | getattr(record, "about", {}) | trace)
