from typing import Any

from django.core.management.base import CommandParser

from backoffice import commands
from sta_connector.retention import prune


class Command(commands.Command):
    help = "Apply retention now, as the workers do daily."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only count")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        for what, count in prune(by=self.by, dry_run=dry_run).items():
            self.stdout.write(f"{'Would remove' if dry_run else 'Removed'} {count} {what}.")
