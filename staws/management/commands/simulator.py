from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from staws.simulator import cli


class Command(BaseCommand):
    help = "Serve a simulated STA on loopback."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        cli.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            cli.serve(options, print_line=self.print_line)
        except (ValueError, OSError) as error:
            raise CommandError(f"The simulator cannot start: {error}") from error

    def print_line(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()
