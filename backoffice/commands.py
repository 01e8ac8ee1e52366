"""What every command shares: failure is a sentence and a non-zero exit, never a traceback."""

import getpass
import json
import os
import signal
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from django import db
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model, QuerySet
from django_filters import FilterSet

from backoffice.filters import filtered
from backoffice.guards import check_guards
from backoffice.ordering import first
from backoffice.outcome import Outcome
from backoffice.phrases import Refusal, bounded
from backoffice.wording import brasilia


class Command(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
    }
    needs_database = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database:
                _check_database()
            result = super().execute(*args, **options)
            self.stdout.flush()  # a closed pipe must fail here, not as Python exits
            return result
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
        except db.Error as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except UnicodeError as error:
            raise CommandError("An argument or the input is not UTF-8 text.") from error
        except KeyboardInterrupt, EOFError:
            raise CommandError("Interrupted.", returncode=130) from None
        except BrokenPipeError:  # as under `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(128 + signal.SIGPIPE)  # never 0: the work may have stopped halfway
        except OSError as error:
            raise CommandError(str(error)) from error

    @property
    def by(self) -> str:
        """Who is acting, for the event trail."""
        try:
            return f"cli:{os.environ.get('SUDO_USER') or getpass.getuser()}"
        except OSError:  # a container's user may have no name
            return f"cli:{os.getuid()}"

    @staticmethod
    def add_json_option(parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON instead of a table")

    def print_rows(self, rows: Iterable[Mapping[str, Any]], columns: Sequence[str], *, as_json: bool) -> None:
        """JSON has every key of a row, and streams. The table has `columns` only."""
        if as_json:
            self.stdout.write("[", ending="")
            for number, row in enumerate(rows):
                self.stdout.write(("," if number else "") + "\n" + json.dumps(row, cls=DjangoJSONEncoder), ending="")
            self.stdout.write("\n]")
            return
        table = [[column.upper() for column in columns], *([_cell(row[c]) for c in columns] for row in rows)]
        widths = [max(len(line[n]) for line in table) for n in range(len(columns))]
        for line in table:
            self.stdout.write("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())

    def report(self, outcome: Outcome) -> None:
        for done, line in outcome.lines():
            (self.stdout if done else self.stderr).write(str(line))
        if outcome.skipped:
            raise CommandError(f"{outcome.skipped} of {outcome.done + outcome.skipped} skipped.")


class ListCommand(Command):
    """A command with an option for each of a list's filters."""

    filter_set: type[FilterSet]

    def add_arguments(self, parser: CommandParser) -> None:
        for name, each in self.filter_set.base_filters.items():
            choices = ", ".join(value for value, _label in each.extra.get("choices", ()))
            help_text = f"{each.label}: {choices}" if choices else str(each.label)
            parser.add_argument(f"--{name.replace('_', '-')}", dest=name, help=help_text)
        self.add_json_option(parser)

    def matching[M: Model](self, rows: QuerySet[M], options: Mapping[str, Any]) -> QuerySet[M]:
        terms = {name: options[name] for name in self.filter_set.base_filters if options[name] is not None}
        return filtered(self.filter_set, terms, rows)

    @staticmethod
    def add_limit_option(parser: CommandParser) -> None:
        parser.add_argument("--limit", type=int, help="rows at most; by default 50 in a table and all in JSON")

    def limited[M: Model](self, rows: QuerySet[M], options: Mapping[str, Any]) -> Iterator[M]:
        limit = options["limit"] if options["limit"] is not None else None if options["json"] else 50
        if limit is not None and not 1 <= limit <= 10**9:
            raise CommandError("--limit must be from 1 to 1000000000.")
        if limit is None or limit > 1000:
            yield from rows[:limit].iterator(chunk_size=1000)
            return
        found = first(rows, limit + 1)
        yield from found[:limit]
        if options["limit"] is None and len(found) > limit:
            self.stderr.write(f"Only the newest {limit} are shown. Use --limit or --json for more.")


def _check_database() -> None:
    if not MigrationRecorder(db.connection).has_table():
        raise CommandError("The database is not set up yet. Run `migrate` first.")
    check_guards()


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return brasilia(value)
    return "-" if value is None or value == "" else " ".join(bounded(value, 200).split())
