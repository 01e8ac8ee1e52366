"""The triggers that keep `outbound.totals`. Written by hand, since a model cannot declare a trigger.

To alter a column, SQLite remakes the table without its triggers. A migration that does so must make them again.
"""

from collections.abc import Iterator
from typing import Any

from django.db import migrations

COUNTED = ["status", "file_type", "cause", "dismissed", "created_at", "file_size"]
HOUR = {
    "sqlite": "coalesce(CAST(strftime('%s', {row}.created_at) AS INTEGER) / 3600, 0)",
    "postgresql": "floor(date_part('epoch', {row}.created_at) / 3600)",
}
TABLES = {"outbound_totals": ["status", "file_type", "cause", "dismissed"], "outbound_hour_totals": ["hour", "status"]}


def key(vendor: str, table: str, row: str) -> str:
    return ", ".join(HOUR[vendor].format(row=row) if name == "hour" else f"{row}.{name}" for name in TABLES[table])


def into(table: str) -> str:
    return f"INSERT INTO {table} ({', '.join(TABLES[table])}, folded, files, bytes)"


def sqlite_triggers() -> Iterator[str]:
    """There is one writer at a time, so each row changes its totals in place."""
    add = remove = ""
    for table, names in TABLES.items():
        columns = f"({', '.join(names)}, folded)"
        old = f"{columns} = ({key('sqlite', table, 'old')}, TRUE)"
        add += f"""
            {into(table)} VALUES ({key("sqlite", table, "new")}, TRUE, 1, new.file_size)
            ON CONFLICT {columns} DO UPDATE SET files = files + 1, bytes = bytes + new.file_size;"""
        remove += f"""
            UPDATE {table} SET files = files - 1, bytes = bytes - old.file_size WHERE {old};
            DELETE FROM {table} WHERE {old} AND files = 0;"""
    changed = " OR ".join(f"old.{name} IS NOT new.{name}" for name in COUNTED)
    yield f"CREATE TRIGGER outbound_count_insert AFTER INSERT ON outbound_files BEGIN {add} END"
    yield f"CREATE TRIGGER outbound_count_delete AFTER DELETE ON outbound_files BEGIN {remove} END"
    yield f"""
        CREATE TRIGGER outbound_count_update AFTER UPDATE OF {", ".join(COUNTED)} ON outbound_files WHEN {changed}
        BEGIN {remove} {add} END"""


def postgresql_triggers() -> Iterator[str]:
    """Each statement appends its net change. Workers that updated shared rows would queue, and deadlock."""
    added = f"SELECT {', '.join(COUNTED)}, 1 AS sign FROM added"
    removed = f"SELECT {', '.join(COUNTED)}, -1 AS sign FROM removed"

    def append(changes: str) -> str:
        return "".join(
            f"""
            {into(table)} SELECT {key("postgresql", table, "f")}, NULL, sum(sign), sum(sign * file_size)
            FROM ({changes}) f GROUP BY {key("postgresql", table, "f")}
            HAVING sum(sign) <> 0 OR sum(sign * file_size) <> 0;"""
            for table in TABLES
        )

    for event, rows, body in [
        ("insert", "REFERENCING NEW TABLE AS added", append(added)),
        ("delete", "REFERENCING OLD TABLE AS removed", append(removed)),
        ("update", "REFERENCING OLD TABLE AS removed NEW TABLE AS added", append(f"{added} UNION ALL {removed}")),
        ("truncate", "", "".join(f"DELETE FROM {table};" for table in TABLES)),
    ]:
        # A plan is kept for the connection's life, so one made for a bulk change must not compile for every small one.
        yield f"""
            CREATE FUNCTION outbound_count_{event}() RETURNS trigger LANGUAGE plpgsql SET jit = off
            AS $$ BEGIN {body} RETURN NULL; END $$"""
        yield f"""
            CREATE TRIGGER outbound_count_{event} AFTER {event} ON outbound_files {rows}
            FOR EACH STATEMENT EXECUTE FUNCTION outbound_count_{event}()"""


def start_counting(apps: Any, editor: Any) -> None:
    vendor = editor.connection.vendor
    for statement in sqlite_triggers() if vendor == "sqlite" else postgresql_triggers():
        editor.execute(statement, None)
    for table in TABLES:
        group = key(vendor, table, "f")
        totals = f"SELECT {group}, TRUE, count(*), sum(file_size) FROM outbound_files f GROUP BY {group}"
        editor.execute(f"{into(table)} {totals}", None)


def stop_counting(apps: Any, editor: Any) -> None:
    drop = "DROP TRIGGER IF EXISTS {}" if editor.connection.vendor == "sqlite" else "DROP FUNCTION {} CASCADE"
    for event in ("insert", "delete", "update", "truncate"):
        editor.execute(drop.format(f"outbound_count_{event}"))
    for table in TABLES:
        editor.execute(f"DELETE FROM {table}")


class Migration(migrations.Migration):
    dependencies = [("outbound", "0001_initial")]
    operations = [migrations.RunPython(start_counting, stop_counting)]
