from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from backoffice import commands
from backoffice.separators import split_list
from sta_connector.api.tokens import create_token, revoke_token
from sta_connector.models import ApiToken, Scope
from staws.accounts import find_account


class Command(commands.Command):
    help = "Manage API tokens."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        self.add_json_option(actions.add_parser("list"))
        add = actions.add_parser("add", help="make a token and print it, this once")
        add.add_argument("name", metavar="NAME")
        add.add_argument("--owner", required=True, metavar="USER", help="it can never do more than this user")
        add.add_argument("--allow", required=True, metavar="PERMISSIONS", help=f"some of {','.join(Scope.values)}")
        add.add_argument("--account", action="append", metavar="NAME", help="needed only where there are several")
        revoke = actions.add_parser("revoke")
        revoke.add_argument("name", metavar="NAME")
        revoke.add_argument("--reason", default="", help="kept in the event trail")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "add":
            if not (owner := User.objects.filter(username=options["owner"].strip(), is_active=True).first()):
                raise CommandError(f"There is no active user named {options['owner']}.")
            accounts = [find_account(name) for name in options["account"] or [None]]
            scopes = split_list(options["allow"].lower())
            self.stdout.write(
                create_token(name=options["name"], owner=owner, scopes=scopes, accounts=accounts, by=self.by)
            )
        elif action == "revoke":
            if not (token := ApiToken.objects.filter(name__iexact=options["name"].strip()).first()):
                raise CommandError(f"There is no token named {options['name']}.")
            revoke_token(token=token, by=self.by, reason=options["reason"])
            self.stdout.write(f"Token {token} is revoked.")
        else:
            rows = (
                {
                    "name": token.name,
                    "owner": token.owner.get_username(),
                    "permissions": ",".join(token.scopes),
                    "accounts": ",".join(map(str, token.accounts.all())),
                    "used_at": token.used_at,
                    "revoked_at": token.revoked_at,
                }
                for token in ApiToken.objects.select_related("owner").prefetch_related("accounts")
            )
            columns = ["name", "owner", "permissions", "accounts", "used_at", "revoked_at"]
            self.print_rows(rows, columns, as_json=options["json"])
