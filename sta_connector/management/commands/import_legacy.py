from typing import Any

from django.core.management.base import CommandError, CommandParser

from backoffice import commands
from sta_connector.legacy.copy import Import
from staws.accounts import find_account


class Command(commands.Command):
    help = "Copy the four tables of the Go connector. It can be run again: what is here already is left alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("url", metavar="DATABASE_URL", help="sqlite:///state.db, or postgres://user@host/name")
        parser.add_argument(
            "--account", metavar="NAME", help="whose files they are; needed only where there are several"
        )
        parser.add_argument("--dry-run", action="store_true", help="report what would happen, and write nothing")

    def handle(self, *args: Any, url: str, account: str | None, dry_run: bool, **options: Any) -> None:
        job = Import(url.strip(), find_account(account), self.by, dry_run)
        for table, key, why in job.run():
            self.stderr.write(f"{table} {key or '(no key)'} was not taken: {why}")
        tables = dict.fromkeys(table for table, _ in job.counts)
        for table in tables:
            copied, present, left = (job.counts[table, what] for what in ("copied", "present", "left"))
            done = "would be copied" if dry_run else "copied"
            self.stdout.write(f"{table}: {copied} {done}, {present} here already, {left} not taken")
        if left := sum(job.counts[table, "left"] for table in tables):
            raise CommandError(f"Rows not taken: {left}.")
