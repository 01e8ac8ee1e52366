import getpass
import sys
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import CommandError, CommandParser

from backoffice import commands
from backoffice.filters import DayField
from backoffice.wording import say
from inbound.choices import choose, describe_choice, history
from inbound.mailboxes import rescan
from staws import accounts
from staws.models import Account
from staws.parties import parse_user
from staws.passwords import rotate


class Command(commands.Command):
    help = "Manage Sisbacen logins."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        self.add_json_option(actions.add_parser("list", help="every account and its state"))
        add = actions.add_parser("add", help="add a login")
        add.add_argument("name", metavar="NAME")
        add.add_argument("--user", required=True, help="such as 12345/0001.name")

        def about_one(action: str, help_text: str) -> CommandParser:
            each = actions.add_parser(action, help=help_text)
            each.add_argument("name", metavar="NAME", nargs="?")
            return each

        for each in (
            add,
            about_one("password", "store a password that was changed elsewhere, which lifts a halt"),
            about_one("rotate", "change the password at BCB, to a generated one unless it is given"),
        ):
            each.add_argument("--password-stdin", action="store_true", help="read it from standard input")
        for each in (about_one("pause", "stop all its requests"), about_one("resume", "undo a pause")):
            each.add_argument("--reason", default="", help="kept in the event trail")
        receive = about_one("receive", "choose what is downloaded unasked, besides responses to our filings")
        receive.add_argument("--all", action="store_true")
        receive.add_argument("--none", action="store_true")
        receive.add_argument("--system", action="append", default=[], metavar="CODE")
        receive.add_argument("--type", action="append", default=[])
        receive.add_argument("--hand-on-earlier", action="store_true", help="run callbacks for older files too")
        rescan_help = "list inbound files again from a day"
        about_one("rescan", rescan_help).add_argument("--since", required=True, metavar="DAY", help="as 31/01/2027")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        getattr(self, f"_{action}")(options)

    def _add(self, options: dict[str, Any]) -> None:
        parse_user(options["user"])  # before anyone types a password
        account = accounts.add_account(name=options["name"], user=options["user"], password=_ask(options), by=self.by)
        self.stdout.write(f"Account {account} ({account.user}) was added in {settings.STA_ENVIRONMENT}.")

    def _password(self, options: dict[str, Any]) -> None:
        account = accounts.find_account(options["name"])
        accounts.set_password(account=account, password=_ask(options), by=self.by)
        self.stdout.write(f"The password of {account} was replaced. One request will prove it before work resumes.")

    def _rotate(self, options: dict[str, Any]) -> None:
        account = accounts.find_account(options["name"])
        rotate(account=account, by=self.by, password=_ask(options) if options["password_stdin"] else None)
        self.stdout.write(f"The password of {account} was changed at BCB.")

    def _pause(self, options: dict[str, Any]) -> None:
        account = accounts.find_account(options["name"])
        accounts.pause(target=account, by=self.by, reason=options["reason"])
        self.stdout.write(f"Account {account} is paused.")

    def _resume(self, options: dict[str, Any]) -> None:
        account = accounts.find_account(options["name"])
        accounts.resume(target=account, by=self.by, reason=options["reason"])
        self.stdout.write(f"Account {account} is no longer paused.")

    def _receive(self, options: dict[str, Any]) -> None:
        account = accounts.find_account(options["name"])
        if options["all"] + options["none"] + bool(options["system"] or options["type"]) != 1:
            raise CommandError("Give one of --all, --none, or any number of --system and --type.")
        queued = choose(
            account=account,
            by=self.by,
            everything=options["all"],
            systems=options["system"],
            file_types=options["type"],
            hand_on_earlier=options["hand_on_earlier"],
        )
        self.stdout.write(f"Account {account} now downloads {_receives(account)}. Files queued: {queued}.")

    def _rescan(self, options: dict[str, Any]) -> None:
        account = accounts.find_account(options["name"])
        try:
            since = DayField().clean(options["since"])
        except ValidationError as error:
            raise CommandError(error.messages[0]) from error
        rescan(account=account, since=since, by=self.by)
        self.stdout.write(f"Account {account} will list its inbound files again from {since:%d/%m/%Y}.")

    def _list(self, options: dict[str, Any]) -> None:
        rows = (
            {
                "name": account.name,
                "user": account.user,
                "institution": account.institution_id,
                "environment": settings.STA_ENVIRONMENT,
                "state": account.state,
                "why": account.pause_reason or say(account.trouble),
                "receives": _receives(account),
                "paused_by": account.paused_by,
                "password_expires_on": account.password_expires_on,
                "login_worked_at": account.proved_at,
            }
            for account in Account.objects.all()
        )
        self.print_rows(rows, ["name", "user", "environment", "state", "receives", "why"], as_json=options["json"])


def _receives(account: Account) -> str:
    return str(describe_choice(next(iter(history(account)), None)))


def _ask(options: dict[str, Any]) -> str:
    if options["password_stdin"]:
        return sys.stdin.buffer.readline().decode("utf-8-sig")
    if not sys.stdin.isatty():
        raise CommandError("There is no terminal to ask for the password on. Use --password-stdin.")
    return getpass.getpass("Sisbacen password: ")
