"""Statements without the ORM's compiler, for the paths that run for every file or many times a second.

Building a query costs about ten times what running it does. These take the same models and values as the ORM.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import batched
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.sql import Query
from django.utils import timezone

MAX_PARAMETERS = 10_000
NOW = datetime(1, 2, 3, tzinfo=UTC)


@cache
def _fields(model: type[Model]) -> dict[str, Field[Any, Any]]:
    return {field.attname: field for field in model._meta.concrete_fields}


def insert[M: Model](rows: Sequence[M], *, ignore_conflicts: bool = False) -> None:
    """Like `bulk_create`, but a key that the database makes is not read back."""
    if not rows:
        return
    database, meta = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    start = f'INSERT INTO "{meta.db_table}" ({", ".join(f'"{field.column}"' for field in fields)}) VALUES '
    end = " ON CONFLICT DO NOTHING" if ignore_conflicts else ""
    one = f"({', '.join(['%s'] * len(fields))})"
    with database.cursor() as cursor:
        for batch in batched(rows, MAX_PARAMETERS // len(fields), strict=False):
            values = [_stored(field, getattr(row, field.attname), database) for row in batch for field in fields]
            cursor.execute(start + ", ".join([one] * len(batch)) + end, values)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(model: type[Model], where: Mapping[str, Any], changes: Mapping[str, Any]) -> int:
    """Like `filter(**where).update(**changes)`, where the keys are columns and no expression names one."""
    database, fields = connections[DEFAULT_DB_ALIAS], _fields(model)
    sets, tests, values = [], [], []
    for name, value in changes.items():
        sql, parameters = (
            _sql(value) if isinstance(value, Combinable) else ("%s", [_stored(fields[name], value, database)])
        )
        sets.append(f'"{fields[name].column}" = {sql}')
        values += parameters
    for name, value in where.items():
        tests.append(f'"{fields[name].column}" {"IS NULL" if value is None else "= %s"}')
        values += [] if value is None else [_stored(fields[name], value, database)]
    with database.cursor() as cursor:
        cursor.execute(f'UPDATE "{model._meta.db_table}" SET {", ".join(sets)} WHERE {" AND ".join(tests)}', values)
        return int(cursor.rowcount)


@lru_cache(maxsize=16)
def _sql(expression: Any) -> tuple[str, list[Any]]:
    query = Query(None)
    sql, parameters = query.get_compiler(DEFAULT_DB_ALIAS).compile(expression.resolve_expression(query))
    return sql, list(parameters)


def fetch[M: Model](model: type[M], keys: Sequence[Any]) -> dict[Any, M]:
    """Like `in_bulk`, for a few thousand keys at most."""
    if not keys:
        return {}
    start, compiler, converters = _select(model)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f'{start} WHERE "{model._meta.pk.column}" IN ({", ".join(["%s"] * len(keys))})', keys)
        found = compiler.apply_converters(cursor.fetchall(), converters)
    return {row.pk: row for row in (model.from_db(DEFAULT_DB_ALIAS, list(_fields(model)), each) for each in found)}


@cache
def _select(model: type[Model]) -> tuple[str, Any, Any]:
    compiler = model._base_manager.order_by().query.get_compiler(DEFAULT_DB_ALIAS)
    return compiler.as_sql()[0], compiler, compiler.get_converters([column[0] for column in compiler.select])


def _stored(field: Field[Any, Any], value: Any, database: Any) -> Any:
    if value is None or (type(value) in {str, int, bool} and field.get_internal_type() != "JSONField"):
        return value
    return field.get_db_prep_save(value, database)


def prepared(query: Callable[[], QuerySet[Any, Any]]) -> Callable[[], list[tuple[Any, ...]]]:
    """Compile once a query that varies only by `NOW`. Rows come as the driver gives them: select text and numbers."""

    @cache
    def compiled() -> tuple[str, Sequence[Any]]:
        sql, parameters = query().query.get_compiler(DEFAULT_DB_ALIAS).as_sql()
        return sql, parameters

    def rows() -> list[tuple[Any, ...]]:
        database, (sql, parameters) = connections[DEFAULT_DB_ALIAS], compiled()
        placeholder, now = map(database.ops.adapt_datetimefield_value, (NOW, timezone.now()))
        with database.cursor() as cursor:
            cursor.execute(sql, [now if each == placeholder else each for each in parameters])
            return list(cursor.fetchall())

    return rows


def any_due(model: type[Model], column: str, **where: Any) -> Callable[[], bool]:
    """Whether the time in `column` has come for some row. It is what an idle job asks."""
    first = prepared(lambda: model._base_manager.filter(**{f"{column}__lte": NOW}, **where).values_list("pk")[:1])
    return lambda: bool(first())
