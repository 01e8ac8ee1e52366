"""Fill a migrated database with rows, in SQL. Row `n` of each table is the n-th oldest, and they span two years."""

import json
import time
from dataclasses import dataclass

from django.db import connection, transaction

from outbound.statuses import Cause
from outbound.totals import fold_totals
from staws.models import Account, FileType

SPAN_SECONDS = 2 * 365 * 86400


@dataclass(frozen=True)
class Shape:
    """Shares of the rows. The rest are completed, or received."""

    failed: float
    waiting: float = 0.0001
    at_sta: float = 0.0001
    dismissed: float = 0.99  # the oldest failures
    types: int = 20
    name: str = "balancete"
    with_trail: bool = False  # as many events, deliveries and processed protocols too


SHAPES = {
    "usual": Shape(failed=0.01, with_trail=True),
    "mostly failed": Shape(failed=0.9, dismissed=0, name="demonstrativo de limites operacionais " * 3),
    "backlog of one type": Shape(failed=0.001, waiting=0.1, at_sta=0.01, dismissed=1, types=1),
}


def file_id(n):
    return f"00000000-0000-7000-8000-{10**11 + n}"


def checksum(n):
    return f"{'a' * 52}{10**11 + n}"


def fill(shape, count, only=None):
    """The rows are spread over the accounts."""
    account = f"CAST({_one_of(list(Account.objects.values_list('pk', flat=True)))} AS INTEGER)"
    types = list(FileType.objects.exclude(system="").values_list("name", "system"))[: shape.types]
    number = "CAST(100000000000 + n AS TEXT)"
    seconds = f"{int(time.time()) - SPAN_SECONDS} + n * {SPAN_SECONDS} / {count}"
    at = f"datetime({seconds}, 'unixepoch')" if connection.vendor == "sqlite" else f"to_timestamp({seconds})"
    ids, kind = f"'{file_id(0)[:-12]}' || {number}", _one_of([name for name, _system in types])
    system, name = _one_of([system for _name, system in types]), f"'{shape.name}-' || n || '.xml'"
    # The newest wait, those before them are at STA, and failures are spread evenly among the rest.
    waits = f"n > {count - round(count * shape.waiting)}"
    at_sta = f"n > {count - round(count * (shape.waiting + shape.at_sta))}"
    fails = f"NOT {at_sta} AND n * 7919 % 10007 < {round(10007 * shape.failed)}"
    both = {
        "id": ids,
        "account_id": account,
        "file_name": name,
        "name_key": name,
        "file_type": kind,
        "file_size": "1000 + n % 90000",
        "checksum": f"'{checksum(0)[:-12]}' || {number}",
        "created_at": at,
        "updated_at": at,
        "dismissed": f"{fails} AND n <= {round(count * shape.dismissed)}",
    }
    tables = {
        "outbound_files": both
        | {
            "protocol": f"CASE WHEN {waits} THEN '' ELSE CAST(n AS TEXT) END",
            "source_system": system,
            "status": _first_of({waits: "pending", at_sta: "processing", fails: "failed"}, "completed"),
            "cause": f"CASE WHEN {fails} THEN {_one_of(Cause.values[:-1], 'n / 23')} ELSE '' END",
            "last_error": _first_of({fails: "STA refused the file. " * 4}, ""),
            "sta_state": f"'{json.dumps({'code': 35, 'sta_status': 'Arquivo aceito', 'sta_message': 'x' * 100})}'",
            "ticket": f"CASE WHEN {waits} THEN n END",
            "transmitted_at": f"CASE WHEN NOT {waits} THEN {at} END",
            "completed_at": f"CASE WHEN NOT {at_sta} THEN {at} END",
            "period": f"'2026-0' || (1 + n * 9 / {count + 1})",
        },
        "inbound_files": both
        | dict.fromkeys(["sender", "note"], "''")
        | {
            "protocol": f"CAST(n + {count} AS TEXT)",
            "origin": "CAST(n AS TEXT)",
            "system": system,
            "status": _first_of({waits: "queued", fails: "waiting"}, "received"),
            "available_at": at,
            "ranges": "'[]'",
            "bytes_received": 0,
            "retry_count": 0,
            "hand_on": "TRUE",
        },
    }
    if shape.with_trail:
        tables["processed_protocols"] = {"protocol": "n", "system": system, "file_type": kind, "processed_at": at}
        tables["retry_queue"] = dict.fromkeys(["next_retry_at", "created_at", "updated_at"], at) | {
            "id": ids,
            "reference_id": ids,
            "item_type": "'webhook'",
            "payload": "'{}'",
            "state": _first_of({waits: "waiting", fails: "exhausted"}, "done"),
        }
        tables["events"] = {
            "at": at,
            "kind": _one_of(["file.submitted", "file.uploaded", "file.completed"]),
            "subject": ids,
            '"by"': _one_of(["operator", "", ""]),
            "reason": "''",
            "message": "'Dismissed.'",
            "words": """'["Dismissed.", {}]'""",
        }
    with connection.cursor() as cursor:
        for table, columns in [(only, tables[only])] if only else tables.items():
            with transaction.atomic():
                cursor.execute(f"""
                    WITH RECURSIVE numbers(n) AS
                        (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
                    INSERT INTO {table} ({", ".join(columns)})
                    SELECT {", ".join(map(str, columns.values()))} FROM numbers
                """)
        fold_totals()
        if connection.vendor == "postgresql" and not connection.in_atomic_block:
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have, while the rows came in


def _one_of(values, by="n"):
    cases = " ".join(f"WHEN {place} THEN '{value}'" for place, value in enumerate(values))
    return f"CASE {by} % {len(values)} {cases} END"


def _first_of(cases, otherwise):
    return f"CASE {' '.join(f"WHEN {when} THEN '{value}'" for when, value in cases.items())} ELSE '{otherwise}' END"
