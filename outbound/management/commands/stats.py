from typing import Any

from django.db.models import Count, Sum

from backoffice.commands import ListCommand
from outbound.filters import OutboundFilter
from outbound.models import OutboundFile
from outbound.statuses import Status


class Command(ListCommand):
    help = "Count outbound files by status."
    filter_set = OutboundFilter

    def handle(self, *args: Any, **options: Any) -> None:
        groups = self.matching(OutboundFile.objects.all(), options).values("status")
        found = {row["status"]: row for row in groups.annotate(files=Count("*"), bytes=Sum("file_size"))}
        rows = (found.get(status, {"status": status, "files": 0, "bytes": 0}) for status in Status.values)
        self.print_rows(rows, ["status", "files", "bytes"], as_json=options["json"])
