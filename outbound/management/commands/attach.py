from typing import Any

from django.core.management.base import CommandParser

from backoffice import commands
from outbound.attach import attach


class Command(commands.Command):
    help = "Attach a protocol that was filed by hand in STA Web to the record that was waiting."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", metavar="ID")
        parser.add_argument("protocol", metavar="PROTOCOL")
        parser.add_argument("--other-bytes", action="store_true", help="its hash differs, as when it was zipped first")
        parser.add_argument("--reason", default="", help="kept in the event trail")

    def handle(self, *args: Any, protocol: str, reason: str, other_bytes: bool, **options: Any) -> None:
        file_id = options["id"].strip().lower()
        attach(file_id=file_id, protocol=protocol, by=self.by, reason=reason, other_bytes=other_bytes)
        self.stdout.write("The record is held. The workers will check the protocol with STA, and then follow it.")
