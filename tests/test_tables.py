"""SQL written for the four original tables still works."""

import json

import pytest
from django.db import connection

from config_overrides.catalog import MAX_TRANSFERS

AT = "2026-03-02 13:04:05"
ROWS = {
    "outbound_files": {
        "id": "0b0e6c1e-7d0c-4a3e-9d55-3f2f6b1f0a11",
        "protocol": "1474",
        "file_name": "balancete.zip",
        "file_type": "ACOS010",
        "file_size": 5 * 2**30,
        "checksum": "0" * 64,
        "source_system": "COS",
        "status": "completed",
        "sta_state": '{"sta_status": "Arquivo aceito"}',
        "retry_count": 1,
        "last_error": "",
        "created_at": AT,
        "updated_at": AT,
        "completed_at": AT,
    },
    "processed_protocols": {"protocol": "1475", "system": "COS", "file_type": "ACOS011", "processed_at": AT},
    "retry_queue": {
        "id": "5d1c1d0a-52a4-4f0b-8a55-0c6f4a7e2b22",
        "item_type": "webhook",
        "reference_id": "1475",
        "payload": "{}",
        "retry_count": 1,
        "max_retries": 5,
        "next_retry_at": AT,
        "last_error": "",
        "created_at": AT,
        "updated_at": AT,
    },
    "config_overrides": {"key": "sta.max_transfers", "value": "4", "updated_at": AT},
}
# What the original gives a row that leaves the column out.
DEFAULTS = {
    "outbound_files": {
        "status": "pending",
        "sta_state": None,
        "retry_count": 0,
        "last_error": None,
        "completed_at": None,
    },
    "processed_protocols": {"file_type": None},
    "retry_queue": {"retry_count": 0, "max_retries": 3, "last_error": None},
}
INDEXED = {
    "outbound_files": {"protocol", "status", "source_system", "created_at"},
    "processed_protocols": {"system", "processed_at"},
    "retry_queue": {"next_retry_at", "item_type", "reference_id"},
    "config_overrides": set(),
}


@pytest.fixture
def sql(db):
    with connection.cursor() as cursor:
        yield cursor


def insert(sql, table, row, ending=""):
    sql.execute(
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(['%s'] * len(row))}) {ending}", [*row.values()]
    )


@pytest.mark.parametrize("table", ROWS)
def test_an_insert_of_the_original_columns_works(sql, table):
    key, *_ = row = ROWS[table]
    insert(sql, table, row)
    sql.execute(f"SELECT {', '.join(row)} FROM {table} WHERE {key} = %s", [row[key]])
    assert [str(value).removesuffix("+00:00") for value in sql.fetchone()] == [str(value) for value in row.values()]
    assert connection.introspection.get_primary_key_column(sql, table) == key


@pytest.mark.parametrize("table", DEFAULTS)
def test_optional_columns_may_be_left_out(sql, table):
    defaults = DEFAULTS[table]
    insert(sql, table, {column: value for column, value in ROWS[table].items() if column not in defaults})
    sql.execute(f"SELECT {', '.join(defaults)} FROM {table}")
    assert sql.fetchone() == tuple(defaults.values())


@pytest.mark.parametrize("table", ROWS)
def test_each_indexed_column_still_leads_an_index(sql, table):
    found = connection.introspection.get_constraints(sql, table).values()
    assert {each["columns"][0] for each in found if each["index"] and not each["unique"]} >= INDEXED[table]


def test_the_original_upsert_and_count_work_and_the_commands_read_their_rows(sql, command):
    row = ROWS["outbound_files"]
    insert(sql, "outbound_files", row | {"status": "uploaded", "completed_at": None})
    insert(sql, "outbound_files", row, "ON CONFLICT(id) DO UPDATE SET status = excluded.status")
    for number in "12":
        insert(sql, "outbound_files", row | {"id": number, "protocol": "", "status": "failed", "sta_state": "null"})
    sql.execute("SELECT COUNT(*) FILTER (WHERE status = 'completed'), COUNT(*) FROM outbound_files")
    assert sql.fetchone() == (1, 3)
    assert [each["file_size"] for each in json.loads(command("files", "--json"))] == [5 * 2**30] * 3
    assert "1 cleared" in command("clear", "1")


def test_an_override_written_in_sql_applies(sql):
    insert(sql, "config_overrides", ROWS["config_overrides"])
    assert MAX_TRANSFERS() == 4
