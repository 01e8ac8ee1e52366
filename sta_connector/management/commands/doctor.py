from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError, CommandParser

from backoffice import commands
from sta_connector.doctor.checks import Finding, examine
from sta_connector.doctor.round_trip import round_trip
from staws.accounts import find_account


class Command(commands.Command):
    help = "Check this installation, and say how to mend each failure."
    needs_database = False  # it is one of the things checked

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--round-trip", action="store_true", help="send an ARQTEST, and compare what comes back")
        parser.add_argument("--account", metavar="NAME", help="for the round trip, where there are several")
        parser.add_argument("--seconds", type=float, default=300, help="how long the round trip may take")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        findings = []
        for finding in self._findings(options):
            findings.append(finding)
            if not options["json"]:
                self.stdout.write(f"{'FAILED' if finding.mend else 'ok':6}  {finding.check:10}  {finding.found}")
                if finding.mend:
                    self.stdout.write(f"{'':20}{finding.mend}")
                self.stdout.flush()
        if options["json"]:
            self.print_rows((asdict(each) | {"ok": not each.mend} for each in findings), [], as_json=True)
        if failed := sum(bool(finding.mend) for finding in findings):
            raise CommandError(f"Checks failed: {failed}.")

    def _findings(self, options: dict[str, Any]) -> Iterator[Finding]:
        failed = set()
        for finding in examine(self.by):
            failed |= {finding.check} if finding.mend else set()
            yield finding
        if options["round_trip"] and failed & {"database", "workers"}:
            yield Finding("round trip", "Not tried: it needs the database and the workers.", "Mend those first.")
        elif options["round_trip"]:
            yield round_trip(find_account(options["account"]), by=self.by, seconds=options["seconds"])
