from itertools import batched
from typing import Any

from django.core.management.base import CommandError, CommandParser

from backoffice.operations import BATCH
from backoffice.phrases import bounded
from outbound.commands import FileCommand
from outbound.models import OutboundFile
from outbound.requeue import REQUEUE, RESEND_REJECTED


class Command(FileCommand):
    help = "Put paused, failed, cancelled or retrying files back in line, with fresh attempts."
    operation = REQUEUE

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--resend-rejected", action="store_true", help="send the very bytes that BCB rejected")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["resend_rejected"]:
            if len(options["ids"]) > 1:
                raise CommandError("--resend-rejected takes one file at a time.")
            self.operation = RESEND_REJECTED
        for chunk in batched(options["ids"], BATCH, strict=False):
            going = self.operation.judged(OutboundFile.objects.filter(pk__in=chunk), self.by).filter(skip=-1)
            for condition, warning in self.operation.warnings:
                for file in going.filter(condition):
                    self.stdout.write(f"Note: {bounded(file)} {warning}.")
        super().handle(*args, **options)
