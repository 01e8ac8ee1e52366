import io
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import psycopg
import pytest
from django.core.management import call_command
from django.core.management.base import CommandError
from django.utils import timezone

from backoffice.phrases import Refusal
from config_overrides.catalog import MAX_TRANSFERS
from inbound.models import InboundFile, ProcessedProtocol
from outbound.models import OutboundFile
from retries.models import RetryItem
from sta_connector.legacy.source import batches
from tests.rig.postgres import new_database
from tests.rig.site import INSTITUTION, USER, wait_until
from tests.rig.workers import Workers

TABLES = {
    "outbound_files": "id TEXT, protocol TEXT, file_name TEXT, file_type TEXT, file_size BIGINT, checksum TEXT, "
    "source_system TEXT, status TEXT, sta_state TEXT, retry_count INTEGER, last_error TEXT, "
    "created_at {time}, updated_at {time}, completed_at {time}",
    "processed_protocols": "protocol TEXT, system TEXT, file_type TEXT, processed_at {time}",
    "retry_queue": "id TEXT, item_type TEXT, reference_id TEXT, payload TEXT, retry_count INTEGER, "
    "max_retries INTEGER, next_retry_at {time}, last_error TEXT, created_at {time}, updated_at {time}",
    "config_overrides": "key TEXT, value TEXT, updated_at {time}",
}
THEN, ZERO = "2026-03-02 10:04:05.123456189-03:00", "0001-01-01 00:00:00+00:00"


def old_file(key, protocol="", status="completed", state="null", updated=THEN):
    return (
        key,
        protocol,
        f"{key}.xml",
        "ACOS010",
        5 * 2**30,
        "ab" * 32,
        "COS",
        status,
        state,
        0,
        "",
        THEN,
        updated,
        ZERO,
    )


@pytest.fixture
def legacy(tmp_path):
    """Build the old database on the same engine as ours, and return its URL."""

    def build(**rows):
        server = os.environ.get("TEST_DATABASE_URL")
        url = new_database(server) if server else f"sqlite:///{tmp_path}/state.db"
        with closing(psycopg.connect(url) if server else sqlite3.connect(tmp_path / "state.db")) as old:
            for table, columns in TABLES.items():
                old.execute(f"CREATE TABLE {table} ({columns.format(time='TIMESTAMPTZ' if server else 'DATETIME')})")
                for row in rows.get(table, ()):
                    old.execute(f"INSERT INTO {table} VALUES ({', '.join(['%s' if server else '?'] * len(row))})", row)
            old.commit()
        return url

    return build


def test_the_four_tables_are_copied_once_and_a_dry_run_writes_nothing(account, command, legacy):
    url = legacy(
        outbound_files=[
            old_file("a", "1474", state='{"sta_status": "Arquivo aceito"}'),
            old_file("b", status="pending"),
        ],
        processed_protocols=[("99", "JUD", "", THEN)],
        retry_queue=[("r", "webhook", "a", '{"x": 1}', 1, 3, THEN, "timeout", THEN, THEN)],
        config_overrides=[("sta.max_transfers", "4", THEN)],
    )
    assert "outbound_files: 2 would be copied" in command("import_legacy", url, "--dry-run")
    assert (OutboundFile.objects.count(), MAX_TRANSFERS()) == (0, 8)
    assert "outbound_files: 2 copied, 0 here already" in command("import_legacy", url)
    assert "outbound_files: 0 copied, 2 here already" in command("import_legacy", url)
    done, unsent = OutboundFile.objects.order_by("id")
    assert done.created_at == done.completed_at == datetime(2026, 3, 2, 13, 4, 5, 123456, UTC)
    assert (done.file_size, done.sta_state, done.account) == (5 * 2**30, {"sta_status": "Arquivo aceito"}, account)
    assert (unsent.status, unsent.sta_state) == ("failed", None)
    assert "without its content" in unsent.last_error
    with pytest.raises(CommandError, match="1 of 1 skipped"):
        command("requeue", "b")
    assert (ProcessedProtocol.objects.get().pk, RetryItem.objects.get().state, MAX_TRANSFERS()) == (
        "99",
        "exhausted",
        4,
    )


@pytest.mark.parametrize("dry_run", [[], ["--dry-run"]])
def test_each_row_that_cannot_be_taken_is_reported_and_the_rest_go(account, legacy, dry_run):
    url = legacy(
        outbound_files=[
            old_file("a", "7"),
            old_file("twin", "7"),
            old_file("odd", status="lost"),
            old_file("torn", state="{"),
        ],
        config_overrides=[("sta.password", "hush-hush", THEN), ("sta.max_transfers", "11", THEN)],
    )
    output = io.StringIO()
    with pytest.raises(CommandError, match="Rows not taken: 5"):
        call_command("import_legacy", url, *dry_run, stdout=output, stderr=output)
    for key in ("twin", "odd", "torn", "sta.password", "sta.max_transfers"):
        assert f"{key} was not taken" in output.getvalue()
    assert "hush-hush" not in output.getvalue()
    assert list(OutboundFile.objects.values_list("pk", flat=True)) == ([] if dry_run else ["a"])


def test_imported_protocols_are_followed_and_not_received_again(live, command, legacy):
    def sent(name):
        return live.file_by_hand(USER, name.encode(), file_type="ACOS010", name=name)

    old, new = live.add_inbound(INSTITUTION, b"old"), live.add_inbound(INSTITUTION, b"new")
    files = [
        old_file("a", sent("a.xml"), "processing"),
        old_file("b", sent("b.xml"), "uploading"),
        old_file("c", sent("inconsistent.xml"), "completed", updated=timezone.now().isoformat(" ")),
    ]
    command("import_legacy", legacy(outbound_files=files, processed_protocols=[(old, "MES", None, THEN)]))
    statuses = OutboundFile.objects.order_by("id").values_list("status", flat=True)
    with Workers("follow", "receive"):
        wait_until(lambda: list(statuses.all()) == ["completed", "completed", "failed"])
        assert wait_until(InboundFile.objects.first).protocol == new
    assert InboundFile.objects.count() == 1


@pytest.mark.parametrize(
    "url", ["sqlite:////nowhere/state.db", "mysql://me:hush@127.0.0.1/x", "postgres://me:hush@[/x"]
)
def test_a_source_that_cannot_be_read_is_a_sentence_without_its_password(account, command, url):
    with pytest.raises(CommandError, match="old database") as refusal:
        command("import_legacy", url)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("password", ["a@hush", "hush/a"])
def test_a_password_that_breaks_the_url_is_not_taken_for_a_host(password):
    with pytest.raises(Refusal, match="percent-encode") as refusal:
        next(batches(f"postgres://me:{password}@127.0.0.1/x", "outbound_files"))
    assert "hush" not in str(refusal.value)


def test_only_a_file_that_cannot_have_gone_is_said_never_to_have(account, command, legacy, monkeypatch):
    monkeypatch.setenv("PGTZ", "America/Sao_Paulo")  # where Go's zero time falls before the year 1
    statuses = ["failed", "pending", "processing", "uploading"]
    command("import_legacy", legacy(outbound_files=[old_file(status, status=status) for status in statuses]))
    errors = OutboundFile.objects.order_by("id").values_list("last_error", flat=True)
    assert [("without its content" in each, "STA Web" in each) for each in errors] == [
        (True, False),
        (True, False),
        (True, True),
        (True, True),
    ]
