from typing import Any

from django.core.management.base import CommandParser

from backoffice import commands
from backoffice.operations import Operation, perform
from outbound.models import OutboundFile


class FileCommand(commands.Command):
    """One of the admin's actions, on files named by id."""

    operation: Operation[OutboundFile]

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", nargs="+", metavar="ID", type=lambda text: text.strip().lower())
        parser.add_argument("--reason", default="", help="kept in the event trail")

    def handle(self, *args: Any, ids: list[str], reason: str, **options: Any) -> None:
        self.report(perform(self.operation, ids=dict.fromkeys(ids), by=self.by, reason=reason))
