"""Watch submitted files from a terminal until each has its verdict."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence

from django import db
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TextColumn

from backoffice.jobs import running
from backoffice.phrases import Phrase, bounded
from outbound.lines import awaits_approval
from outbound.models import OutboundFile
from outbound.statuses import STOPPED, Status
from staws.client.results import NO_VERDICT
from staws.file_types import find_type

WATCHED = 500
BARS = 12
PATIENCE_SECONDS = 5


def wait_for_verdicts(ids: Sequence[str], write: Callable[[str], object]) -> int:
    """How many ended otherwise than completed."""
    left, unfinished = dict.fromkeys(ids), 0
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(binary_units=True)
    console, began, told = Console(stderr=True), time.monotonic(), set[str]()

    def tell(obstacle: str) -> None:
        if obstacle not in told:
            told.add(obstacle)
            console.print(obstacle, markup=False, highlight=False, soft_wrap=True)

    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bars: dict[str, TaskID] = {}
        while left:
            watched = list(left)[:WATCHED]
            files = _read(watched, tell)
            for pk in watched:
                file = files.get(pk)
                if file is None or file.status in {Status.COMPLETED, *STOPPED}:
                    del left[pk]
                    unfinished += not file or file.status != Status.COMPLETED
                    if pk in bars:
                        progress.remove_task(bars.pop(pk))
                    progress.stop()
                    write(_verdict(file) if file else f"{pk}  was cleared")
                    progress.start()
                elif pk in bars or len(bars) < BARS:
                    if pk not in bars:
                        bars[pk] = progress.add_task("", total=file.file_size)
                    label = f"{bounded(file.file_name, 40)}  {file.status}"
                    progress.update(bars[pk], description=label, completed=file.progress)
            if left and time.monotonic() - began > PATIENCE_SECONDS and (first := files.get(next(iter(left)))):
                with contextlib.suppress(db.OperationalError, db.InterfaceError):  # the next read deals with it
                    for obstacle in _obstacles(first):
                        tell(obstacle)
            time.sleep(0.2 if left else 0)
    return unfinished


def _read(ids: Sequence[str], tell: Callable[[str], None]) -> dict[str, OutboundFile]:
    """It outlasts a restart of the database: giving up would read as a bad verdict."""
    while True:
        try:
            return OutboundFile.objects.prefetch_related("account").in_bulk(ids)
        except db.OperationalError, db.InterfaceError:
            tell("The database is unavailable. Still waiting.")
            db.connection.close()
            time.sleep(1)


def _verdict(file: OutboundFile) -> str:
    status = "processed, no verdict" if file.sta_code == NO_VERDICT else file.status
    protocol = f", protocol {file.protocol}" if file.protocol else ""
    return f"{file.pk}  {bounded(file.file_name)} {status}{protocol}. {file.last_error or ''}".rstrip()


def _obstacles(file: OutboundFile) -> Iterator[str]:
    if "upload" not in running():
        yield "No worker is running. The files are safe, and will go once `qcluster` or `serve` starts."
    if file.status == Status.PENDING:
        policy = find_type(file.file_type)
        if policy.paused_at:
            yield f"Type {policy} is paused: {policy.pause_reason}"
        if awaits_approval(file, policy):
            yield f"Files of type {policy} wait for a second person's approval."
    if account := file.account:
        if account.paused_at:
            yield f"Account {account} is paused: {account.pause_reason}"
        if account.trouble:
            yield f"Account {account} is waiting. {Phrase.load(account.trouble)}"
