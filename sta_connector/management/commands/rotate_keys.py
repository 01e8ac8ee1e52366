from typing import Any

from django.core.management.base import CommandParser

from backoffice import commands
from sta_connector.key_check import rotate_keys
from sta_connector.variables import text
from staws.installation import check_installation


class Command(commands.Command):
    help = "With every node stopped: encrypt all secrets with a new key, and accept this node's SECRET_KEY."
    needs_database = False  # the check of the keys is what this command mends

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--forget-unreadable",
            action="store_true",
            help="the old keys are lost: halt the accounts and disable the endpoints whose secrets cannot be read",
        )

    def handle(self, *args: Any, forget_unreadable: bool, **options: Any) -> None:
        check_installation()
        own = not text("STA_ENCRYPTION_KEYS")
        forgotten = rotate_keys(by=self.by, generate=own, forget_unreadable=forget_unreadable)
        key = "a new key, now first in the data folder's keys/encryption" if own else "the first of STA_ENCRYPTION_KEYS"
        self.stdout.write(f"Every secret is encrypted with {key}. Back it up. Older backups need the older keys.")
        if forgotten:
            self.stdout.write(
                f"Secrets forgotten: {forgotten}. Replace those passwords, and rotate those endpoints' secrets."
            )
