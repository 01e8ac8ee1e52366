import shutil
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db.models import Q

from backoffice.commands import ListCommand
from backoffice.operations import perform
from inbound.filters import InboundFilter
from inbound.models import InboundFile
from inbound.operations import DISMISS, FETCH, HAND_ON
from inbound.reading import open_content
from inbound.summary import summary
from staws.parties import parse_protocol

COLUMNS = ["protocol", "available_at", "status", "file_type", "file_size", "file_name", "origin", "last_error"]
ACTIONS = {
    "fetch": (FETCH, "download files that wait at STA, which marks them as received there"),
    "hand_on": (HAND_ON, "queue the callbacks of received files"),
    "dismiss": (DISMISS, "leave files at STA, and take them off the dashboard"),
}


class Command(ListCommand):
    help = "List inbound files, newest first, or act on some. FILE is a protocol or an id."
    filter_set = InboundFilter

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        self.add_limit_option(parser)
        actions = parser.add_mutually_exclusive_group()
        for name, (_operation, help_text) in ACTIONS.items():
            actions.add_argument(f"--{name.replace('_', '-')}", nargs="+", metavar="FILE", help=help_text)
        actions.add_argument(
            "--save", nargs=2, metavar=("FILE", "PATH"), help="copy one to a new file, or - for stdout"
        )
        parser.add_argument("--reason", default="", help="kept in the event trail")

    def handle(self, *args: Any, **options: Any) -> None:
        for name, (operation, _help) in ACTIONS.items():
            if options[name]:
                ids = dict.fromkeys(file.pk if (file := _find(text)) else text for text in options[name])
                self.report(perform(operation, ids=ids, by=self.by, reason=options["reason"]))
                return
        if options["save"]:
            self._save(*options["save"])
            return
        files = self.matching(InboundFile.objects.prefetch_related("account"), options).order_by("-available_at", "-id")
        self.print_rows(map(summary, self.limited(files, options)), COLUMNS, as_json=options["json"])

    def _save(self, text: str, target: str) -> None:
        if not (file := _find(text)):
            raise CommandError(f"There is no inbound file {text}.")
        with open_content(file, by=self.by) as source:
            if target == "-":
                shutil.copyfileobj(source, sys.stdout.buffer)
            else:
                with Path(target).open("xb") as copy:
                    shutil.copyfileobj(source, copy)


def _find(text: str) -> InboundFile | None:
    return InboundFile.objects.filter(Q(pk=text.strip().lower()) | Q(protocol=parse_protocol(text) or "")).first()
