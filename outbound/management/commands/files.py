from typing import Any

from django.core.management.base import CommandParser

from backoffice.commands import ListCommand
from outbound.filters import OutboundFilter
from outbound.models import OutboundFile
from outbound.summary import summary

COLUMNS = ["id", "created_at", "status", "file_type", "protocol", "file_size", "file_name", "last_error"]


class Command(ListCommand):
    help = "List outbound files, newest first."
    filter_set = OutboundFilter

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        self.add_limit_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        files = self.matching(OutboundFile.objects.prefetch_related("account"), options).order_by("-created_at", "-id")
        self.print_rows(map(summary, self.limited(files, options)), COLUMNS, as_json=options["json"])
