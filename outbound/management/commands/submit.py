from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from backoffice import commands
from backoffice.phrases import bounded
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.submit import Submission, submit
from staws.accounts import find_account


class Command(commands.Command):
    help = "Queue files for STA. With --wait, the exit status is 0 only if every file is completed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE", type=Path)
        parser.add_argument("--type", required=True, help="a name such as ACOS010, or a document code such as 4010")
        parser.add_argument("--account", metavar="NAME", help="needed only where there are several")
        parser.add_argument("--note", default="", metavar="TEXT", help="sent to STA with each file")
        parser.add_argument("--to", action="append", default=[], metavar="RECIPIENT", help="12345[/0001[.name]]")
        parser.add_argument("--zip", action="store_true", help="compress each file that is not ZIP or gzip already")
        parser.add_argument("--allow-duplicate", action="store_true", help="send content that was submitted before")
        parser.add_argument("--period", default="", help="the reference period, such as 2027-01 or 31/01/2027")
        parser.add_argument("--together", action="store_true", help="the files are the parts of one filing")
        parser.add_argument("--corrects", metavar="ID", help="the failed file that this one replaces")
        parser.add_argument("--wait", action="store_true", help="show progress until each file has its verdict")

    def handle(self, *args: Any, files: list[Path], **options: Any) -> None:
        submission = Submission(
            account=find_account(options["account"]),
            file_type=options["type"],
            by=self.by,
            note=options["note"],
            recipients=options["to"],
            compress=options["zip"],
            allow_duplicate=options["allow_duplicate"],
            period=options["period"],
            together=options["together"],
            corrects=_original(options["corrects"]),
        )
        queued = []
        for receipt in submit(map(Source.from_path, files), submission):
            if file := receipt.file:
                queued.append(file.pk)
                where = f"{file.file_type} in {settings.STA_ENVIRONMENT}"
                approval = ", to be sent once approved" if file.needs_approval else ""
                self._tell(f"{file.pk}  {bounded(file.file_name)} queued as {where}{approval}")
            else:
                self.stderr.write(f"{bounded(receipt.name)} was refused. {receipt.refusal}")
        problems = [f"{len(files) - len(queued)} of {len(files)} refused"] if len(queued) < len(files) else []
        if options["wait"] and queued and (unfinished := self._wait(queued)):
            problems.append(f"{unfinished} of {len(files)} not completed")
        if problems:
            raise CommandError(", ".join(problems) + ".")

    def _wait(self, ids: list[str]) -> int:
        from outbound.wait import wait_for_verdicts  # rich is slow to import, and only this needs it

        try:
            return wait_for_verdicts(ids, self._tell)
        except KeyboardInterrupt:
            raise CommandError("No longer waiting. The files stay queued: see `files`.", returncode=130) from None

    def _tell(self, line: str) -> None:
        """At once, also into a pipe, and so in order with the refusals."""
        self.stdout.write(line)
        self.stdout.flush()


def _original(file_id: str | None) -> OutboundFile | None:
    original = OutboundFile.objects.filter(pk=file_id.strip().lower()).first() if file_id else None
    if file_id and not original:
        raise CommandError(f"There is no file with the id {bounded(file_id)}.")
    return original
