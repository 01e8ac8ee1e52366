import json
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from outbound.models import HourTotal, OutboundFile, Total
from outbound.statuses import Status
from outbound.totals import by_status, failure_groups, fold_totals, submitted_between

START = datetime(2027, 1, 31, 22, tzinfo=UTC)
HOUR = timedelta(hours=1)
EDGES = [START + n * HOUR for n in range(4)]
COLUMNS = {
    "status": st.sampled_from(["pending", "failed", "completed"]),
    "file_type": st.sampled_from(["ACOS010", "ASCR040"]),
    "cause": st.sampled_from(["", "rejected"]),
    "dismissed": st.booleans(),
    "file_size": st.sampled_from([0, 7, 5 * 2**30]),
    "created_at": st.sampled_from([edge - timedelta(microseconds=early) for edge in EDGES for early in (0, 1)]),
}
SOME = st.one_of(st.fixed_dictionaries({name: values}) for name, values in COLUMNS.items())
CHANGES = st.one_of(
    st.tuples(st.just("insert"), st.integers(1, 3), st.fixed_dictionaries(COLUMNS)),
    st.tuples(st.just("update"), SOME | st.just({}), SOME),
    st.tuples(st.just("delete"), SOME),
    st.tuples(st.just("fold")),
)


def assert_exact():
    rows = list(OutboundFile.objects.all())
    sizes = {status: [row.file_size for row in rows if row.status == status] for status in Status.values}
    assert by_status() == {status: (len(each), sum(each)) for status, each in sizes.items()}
    failed = Counter((row.cause, row.file_type) for row in rows if row.status == "failed" and not row.dismissed)
    assert {(group.cause, group.file_type): group.files for group in failure_groups()} == failed
    hours = [Counter(row.status for row in rows if edge <= row.created_at < edge + HOUR) for edge in EDGES[:-1]]
    assert submitted_between(EDGES) == hours


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(CHANGES, max_size=12))
def test_totals_follow_any_bulk_change(files, changes):
    """This also fails if a later migration loses the triggers."""
    with transaction.atomic():
        for change in [("insert", 2, {"status": "failed", "created_at": START}), *changes]:
            match change:
                case "insert", count, columns:
                    files(count, **columns)
                case "update", which, columns:
                    OutboundFile.objects.filter(**which).update(**columns)
                case "delete", which:
                    OutboundFile.objects.filter(**which).delete()
                case _:
                    fold_totals()
            assert_exact()
        transaction.set_rollback(True)
    assert_exact()


def test_totals_follow_plain_sql(db):
    insert = """
        INSERT INTO outbound_files
            (id, protocol, file_name, file_type, file_size, checksum, source_system, status, created_at, updated_at)
        VALUES (%s, '', 'a', 'ACOS010', 3, '', '', %s, '2027-01-31 20:30:00.123456789-03:00', '2027-02-01')
        ON CONFLICT (id) DO UPDATE SET status = excluded.status"""
    with connection.cursor() as cursor:
        cursor.executemany(insert, [("1", "pending"), ("2", "pending"), ("1", "failed")])
        assert submitted_between(EDGES) == [{}, {"pending": 1, "failed": 1}, {}]
        cursor.execute("DELETE FROM outbound_files")
    assert_exact()


def test_totals_keep_only_what_files_are_now(files):
    files(3, "pending")
    for status in ("uploading", "uploaded", "completed"):
        OutboundFile.objects.update(status=status)
    fold_totals()
    for model in (Total, HourTotal):
        assert list(model.objects.values_list("status", "files")) == [("completed", 3)]


def test_progress_and_lease_renewals_write_no_total(files):
    files(1, "uploading")
    before = list(Total.objects.values())
    OutboundFile.objects.update(status="uploading", bytes_sent=5, lease_expires_at=START)
    assert list(Total.objects.values()) == before


def test_files_from_before_the_triggers_are_counted(transactional_db, files):
    call_command("migrate", "outbound", "0001", verbosity=0)
    try:
        files(2, "failed", created_at=START)
    finally:
        call_command("migrate", verbosity=0)
    assert_exact()


@pytest.mark.postgres
def test_truncating_empties_the_totals(transactional_db, files):
    files(2, "failed", created_at=START)
    with connection.cursor() as cursor:
        cursor.execute("TRUNCATE outbound_files CASCADE")
    assert_exact()


@pytest.mark.postgres
def test_an_open_transaction_holds_up_no_other_worker_and_no_fold(transactional_db, files):
    mine, theirs = files(2, "pending", created_at=START)
    fold_totals()

    def other_worker():
        OutboundFile.objects.filter(pk=theirs.pk).update(status="failed")
        fold_totals()
        connection.close()

    thread = threading.Thread(target=other_worker)
    with transaction.atomic():
        OutboundFile.objects.filter(pk=mine.pk).update(status="failed")
        thread.start()
        thread.join(10)
        assert not thread.is_alive()
    assert_exact()


def test_stats_counts_alike_with_and_without_a_filter(files, command, django_assert_max_num_queries):
    files(2, "failed")
    files(3, "completed")
    with django_assert_max_num_queries(10) as queries:
        whole = json.loads(command("stats", "--json"))
    assert not any('"outbound_files"' in query["sql"] for query in queries)
    assert {"status": "failed", "files": 2, "bytes": 20} in whole
    assert whole == json.loads(command("stats", "--json", "--type", "ACOS010"))
