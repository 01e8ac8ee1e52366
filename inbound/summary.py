"""An inbound file as commands, the API, callbacks and events show it."""

from typing import Any

from backoffice.events import event
from backoffice.models import Event
from backoffice.phrases import Phrase
from inbound.models import InboundFile

FACTS = ["id", "protocol", "file_name", "file_type", "system", "file_size", "checksum", "origin", "status"]
DETAILS = ["sender", "note", "available_at", "received_at", "retry_count"]


def summary(file: InboundFile) -> dict[str, Any]:
    error = str(Phrase.load(file.error)) if file.error else ""
    return {name: getattr(file, name) for name in FACTS + DETAILS} | {"account": file.account.name, "last_error": error}


def file_event(file: InboundFile, kind: str, words: Phrase, *, by: str = "", reason: str = "", **more: Any) -> Event:
    data = {name: getattr(file, name) for name in [*FACTS, "account_id"]}
    return event(kind, file.pk, words, by=by, reason=reason, data=data | more)
