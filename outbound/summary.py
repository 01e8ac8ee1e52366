"""A file as commands and the API show it."""

from typing import Any

from outbound.models import OutboundFile

COLUMNS = [
    *("id", "protocol", "file_name", "file_type", "file_size", "checksum", "source_system", "status", "sta_state"),
    *("retry_count", "last_error", "created_at", "updated_at", "completed_at", "transmitted_at", "bytes_sent"),
    *("cause", "note", "period", "filing", "part", "parts", "corrects", "submitted_by", "approved_by", "stop_request"),
]


def summary(file: OutboundFile) -> dict[str, Any]:
    return {name: getattr(file, name) for name in COLUMNS} | {"account": file.account and file.account.name}
