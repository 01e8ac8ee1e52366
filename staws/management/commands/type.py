from typing import Any

from django.core.management.base import CommandParser

from backoffice import commands
from staws import accounts
from staws.file_types import find_type
from staws.models import FileType


class Command(commands.Command):
    help = "List file types, and pause or resume the sending of one. Their policy is edited in the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        self.add_json_option(actions.add_parser("list"))
        for action in ("pause", "resume"):
            each = actions.add_parser(action)
            each.add_argument("name", metavar="TYPE")
            each.add_argument("--reason", default="", help="kept in the event trail")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "list":
            columns = ["name", "code", "ordered", "compress", "needs_approval", "final_state", "pause_reason"]
            self.print_rows(FileType.objects.values(), columns, as_json=options["json"])
            return
        target = find_type(options["name"])
        unlisted = " It was not a listed type, so check its spelling." if target._state.adding else ""
        change = accounts.pause if action == "pause" else accounts.resume
        change(target=target, by=self.by, reason=options["reason"])
        self.stdout.write(f"{target} was {action}d.{unlisted}")
