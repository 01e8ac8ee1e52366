from typing import Any

from django.core.management.base import CommandError, CommandParser

from backoffice import commands
from sta_connector.logins.codes import reset_two_step
from sta_connector.logins.lockout import unlock
from sta_connector.logins.trail import find_user


class Command(commands.Command):
    help = "Let someone back into the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for each in (
            actions.add_parser("unlock", help="forget their wrong passwords and codes"),
            actions.add_parser("reset-two-step", help="remove their app and recovery codes, and end their sessions"),
        ):
            each.add_argument("name", metavar="NAME")
            each.add_argument("--reason", default="", help="kept in the event trail")

    def handle(self, *args: Any, action: str, name: str, reason: str, **options: Any) -> None:
        if not (user := find_user(name)):
            raise CommandError(f"There is no user named {name}.")
        if action == "unlock":
            unlock(user=user, by=self.by, reason=reason)
            self.stdout.write(f"{user} is unlocked.")
        else:
            reset_two_step(user=user, by=self.by, reason=reason)
            self.stdout.write(f"The two-step login of {user} was reset, and their sessions have ended.")
