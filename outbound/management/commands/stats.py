from typing import Any

from django.db.models import Count, Sum

from backoffice.commands import ListCommand
from outbound.filters import OutboundFilter
from outbound.models import OutboundFile
from outbound.statuses import Status
from outbound.totals import by_status


class Command(ListCommand):
    help = "Count outbound files by status."
    filter_set = OutboundFilter

    def handle(self, *args: Any, **options: Any) -> None:
        matching = self.matching(OutboundFile.objects.all(), options)
        if matching.query.has_filters():
            groups = matching.values_list("status").annotate(files=Count("*"), size=Sum("file_size"))
            found = dict.fromkeys(Status.values, (0, 0)) | {status: (files, size) for status, files, size in groups}
        else:
            found = by_status()
        rows = ({"status": status, "files": files, "bytes": size} for status, (files, size) in found.items())
        self.print_rows(rows, ["status", "files", "bytes"], as_json=options["json"])
