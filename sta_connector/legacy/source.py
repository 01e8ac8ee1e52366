"""Read the old database, in batches and without ever writing to it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import environ
import psycopg
from psycopg.types.string import TextLoader

from backoffice.phrases import Refusal, phrase

type Row = dict[str, Any]

BATCH = 1000


def batches(url: str, table: str) -> Iterator[list[Row]]:
    """`table` is one of our own constants. No message quotes the URL, which may hold a password."""
    try:
        if url.startswith(("postgres://", "postgresql://")):
            # libpq would take the rest of such a password for the host, and quote it.
            if not re.fullmatch("([^/@]*@)?[^@]*", url.partition("://")[2]):
                raise Refusal(phrase("In the old database's URL, percent-encode each @ or / of the user or password."))
            with psycopg.connect(url, connect_timeout=10) as server:
                server.read_only = True
                # In Brazil's zones Go's zero time falls before the year 1. As text, a bad time costs only its row.
                server.execute("SET TIME ZONE 'UTC'; SET DateStyle TO ISO")
                for kind in ("timestamp", "timestamptz"):
                    server.adapters.register_loader(kind, TextLoader)
                with server.cursor(name="legacy") as cursor:
                    yield from _read(cursor, table)
        elif url.startswith("sqlite://"):
            address = Path(environ.Env.db_url_config(url)["NAME"]).resolve().as_uri()
            with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as file:
                file.text_factory = lambda raw: raw.decode(errors="replace")
                yield from _read(file.cursor(), table)
        else:
            raise Refusal(phrase("The old database's URL must start with sqlite:/// or postgres://."))
    except psycopg.ProgrammingError as error:
        why = error.diag.message_primary or phrase("its URL is malformed")
        raise Refusal(phrase("The old database cannot be read: {why}", why=why)) from None
    except (sqlite3.Error, psycopg.Error) as error:
        raise Refusal(phrase("The old database cannot be read: {why}", why=error)) from None


def _read(cursor: Any, table: str) -> Iterator[list[Row]]:
    cursor.execute(f"SELECT * FROM {table}")
    names = [column[0] for column in cursor.description]
    while rows := cursor.fetchmany(BATCH):
        yield [dict(zip(names, row, strict=True)) for row in rows]
