from itertools import batched
from typing import Any

from django.core.management.base import CommandParser

from backoffice import commands
from backoffice.operations import BATCH, Operation, perform
from backoffice.phrases import bounded
from outbound.models import OutboundFile


class FileCommand(commands.Command):
    """One of the admin's actions, on files named by id."""

    operation: Operation[OutboundFile]

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", nargs="+", metavar="ID", type=lambda text: text.strip().lower())
        parser.add_argument("--reason", default="", help="kept in the event trail")

    def handle(self, *args: Any, ids: list[str], reason: str, **options: Any) -> None:
        for chunk in batched(ids, BATCH, strict=False):
            going = self.operation.judged(OutboundFile.objects.filter(pk__in=chunk), self.by).filter(skip=-1)
            for condition, warning in self.operation.warnings:
                for file in going.filter(condition):
                    self.stdout.write(f"Note: {bounded(file)} {warning}.")
        self.report(perform(self.operation, ids=dict.fromkeys(ids), by=self.by, reason=reason))
