import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db.models import Q

from backoffice import content
from backoffice.commands import ListCommand
from backoffice.events import record
from backoffice.operations import perform
from backoffice.phrases import phrase
from inbound.filters import InboundFilter
from inbound.models import InboundFile, Status
from inbound.operations import DISMISS, FETCH, HAND_ON
from inbound.summary import file_event, summary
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
        if file.status != Status.RECEIVED:
            raise CommandError(f"{file.protocol} has not been received: it is {file.status}.")
        if not file.path.exists():
            raise CommandError("The stored content is missing.")
        record(file_event(file, "inbound.downloaded", phrase("Its content was downloaded."), by=self.by))
        if target == "-":
            sys.stdout.buffer.writelines(content.read(file.path))
            return
        try:
            with Path(target).open("xb") as stream:
                stream.writelines(content.read(file.path))
        except OSError as error:
            raise CommandError(f"{target} cannot be written: {error.strerror}.") from error


def _find(text: str) -> InboundFile | None:
    return InboundFile.objects.filter(Q(pk=text.strip().lower()) | Q(protocol=parse_protocol(text) or "")).first()
