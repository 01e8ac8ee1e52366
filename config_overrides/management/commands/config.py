from typing import Any

from django.core.management.base import CommandParser

from backoffice import commands
from config_overrides.overrides import change, find, standings
from config_overrides.setting import as_text


class Command(commands.Command):
    help = "List and change run-time settings. A change reaches every worker within 5 seconds."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        self.add_json_option(actions.add_parser("list", help="every setting, its value and where that comes from"))
        actions.add_parser("get", help="one setting's value").add_argument("key")
        set_, unset = (
            actions.add_parser("set", help="override a setting"),
            actions.add_parser("unset", help="undo that"),
        )
        for each in (set_, unset):
            each.add_argument("key")
            each.add_argument("--reason", default="")
        set_.add_argument("value")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "list":
            self._list(as_json=options["json"])
            return
        setting = find(options["key"])
        if action == "get":
            self.stdout.write(as_text(setting()))
            return
        change(key=setting.key, text=options.get("value"), by=self.by, reason=options["reason"])
        value, source = setting.resolve()
        self.stdout.write(f"{setting.key} is now {as_text(value)} ({source}).")

    def _list(self, *, as_json: bool) -> None:
        rows = (
            {
                "key": each.setting.key,
                "value": each.value,
                "source": each.source,
                "changed_by": each.last_change and each.last_change.by,
                "changed_at": each.last_change and each.last_change.at,
                "default": each.setting.default,
                "variable": each.setting.variable,
                "allowed": str(each.setting.allowed),
                "help": str(each.setting.help),
            }
            for each in standings()
        )
        self.print_rows(rows, ["key", "value", "source", "changed_by", "changed_at"], as_json=as_json)
