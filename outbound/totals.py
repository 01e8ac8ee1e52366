"""Exact counts of outbound files, at a cost that does not grow with them.

Triggers keep them (see the migrations), so they follow plain SQL too. The exception is SQLite's `REPLACE`, which
tells no trigger of the row that it removes unless `recursive_triggers` is on.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import connection
from django.db.models import Case, Sum, When

from outbound.models import HourTotal, Total
from outbound.statuses import Status


@dataclass(frozen=True)
class FailureGroup:
    cause: str
    file_type: str
    files: int


def by_status() -> dict[str, tuple[int, int]]:
    """Files and bytes, for every status."""
    sums = Total.objects.values_list("status").annotate(Sum("files"), Sum("bytes"))
    return dict.fromkeys(Status.values, (0, 0)) | {status: (files, size) for status, files, size in sums}


def failure_groups() -> list[FailureGroup]:
    """The failed files that nobody has dismissed, largest group first."""
    failed = Total.objects.filter(status=Status.FAILED, dismissed=False)
    groups = failed.values_list("cause", "file_type").annotate(count=Sum("files")).filter(count__gt=0)
    return [FailureGroup(*group) for group in groups.order_by("-count", "cause", "file_type")]


def submitted_between(edges: Sequence[datetime]) -> list[Counter[str]]:
    """For each edge and the next, the files submitted between them by their status now. Edges are whole hours."""
    first, *ends = (int(edge.timestamp()) // 3600 for edge in edges)
    span = Case(*(When(hour__lt=end, then=number) for number, end in enumerate(ends)))
    hours = HourTotal.objects.filter(hour__gte=first, hour__lt=ends[-1]).annotate(span=span)
    counts = [Counter[str]() for _ in ends]
    for number, status, files in hours.values_list("span", "status").annotate(Sum("files")):
        counts[number][status] = files
    return counts


def fold_totals() -> None:
    """A chore: add up the changes that PostgreSQL's triggers append. Totals are exact without it, only slower."""
    if connection.vendor != "postgresql":
        return
    for model, key in ((Total, "status, file_type, cause, dismissed"), (HourTotal, "hour, status")):
        table = model._meta.db_table
        with connection.cursor() as cursor:
            cursor.execute(f"""
                WITH changes AS (DELETE FROM {table} WHERE folded IS NULL RETURNING *)
                INSERT INTO {table} AS total ({key}, folded, files, bytes)
                SELECT {key}, TRUE, sum(files), sum(bytes) FROM changes GROUP BY {key} ORDER BY {key}
                ON CONFLICT ({key}, folded)
                DO UPDATE SET files = total.files + excluded.files, bytes = total.bytes + excluded.bytes
            """)
        model.objects.filter(folded=True, files=0, bytes=0).delete()
