"""Compare our records with what the simulator saw. Each verdict is a list of the cases that break a promise."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from backoffice.models import Event
from outbound.models import OutboundFile
from tests.chaos.plan import ORDERED_TYPES

TRUE_STATUS = {35: ("completed", ""), 97: ("completed", ""), 65: ("failed", "rejected"), 55: ("failed", "inconsistent")}
STEPS_OUT = {"file.paused", "file.cancelled", "file.failed"}
CLAIMS_ARRIVAL = {"file.uploaded", "file.processing", "file.completed"}


@dataclass(frozen=True)
class Case:
    file: OutboundFile
    trail: list  # its events, oldest first
    arrivals: list  # the ledger's entries for whole files with its content

    def __str__(self):
        file, seen = self.file, [(each["protocol"], each["state"]) for each in self.arrivals]
        return f"{file} ({file.pk}) is {file.status} under {file.protocol or 'no protocol'}; STA has {seen}"


def judge_sending(ledger, acknowledged, asked_to_cancel):
    arrivals, trails = defaultdict(list), defaultdict(list)
    for entry in ledger["protocols"]:
        if entry["direction"] == "outbound" and entry["finished_at"]:
            arrivals[entry["received_sha256"]].append(entry)
    for event in Event.objects.filter(kind__startswith="file.").order_by("id"):
        trails[event.subject].append(event)
    files = OutboundFile.objects.in_bulk()
    cases = [
        Case(files[pk], trails[pk], arrivals.pop(sha256, [])) for pk, sha256 in acknowledged.items() if pk in files
    ]
    called_off = {pk for pk in asked_to_cancel if pk in files and files[pk].status == "cancelled"}
    return {
        "lost": [f"{pk} has no record" for pk in acknowledged.keys() - files.keys()]
        + [str(case) for case in cases if not case.arrivals and case.file.pk not in called_off],
        "transmitted twice": [str(case) for case in cases if len(case.arrivals) > 1],
        "out of order": list(_out_of_order(cases)),
        "limits exceeded": ledger["violations"],
        "untrue statuses": [str(case) for case in cases if not _true(case)],
        "with bytes that nobody submitted": [each["protocol"] for entries in arrivals.values() for each in entries],
    }


def _true(case):
    file, claims = case.file, [event.at.timestamp() for event in case.trail if event.kind in CLAIMS_ARRIVAL]
    if not case.arrivals:
        return file.status == "cancelled" and not claims
    return any(
        (file.protocol, (file.status, file.cause)) == (each["protocol"], TRUE_STATUS.get(each["state"]))
        and all(at >= each["finished_at"] for at in claims)
        for each in case.arrivals
    )


def _place(case):
    """The event by which it joined its line for the upload that STA completed.

    None if it had stepped out since that upload began: bytes already on their way have no place in line.
    """
    joined = place = None
    for event in case.trail:
        if event.at.timestamp() > case.arrivals[0]["finished_at"]:
            break
        if event.kind in STEPS_OUT:
            joined = place = None
        elif event.kind in {"file.submitted", "file.requeued"}:
            joined = joined or event.pk  # a retrying file keeps its place
        elif event.kind == "file.uploading":
            place = joined
    return place


def _out_of_order(cases):
    lines = defaultdict(list)
    for case in cases:
        if case.arrivals and case.file.file_type in ORDERED_TYPES and (place := _place(case)):
            entry = case.arrivals[0]
            lines[entry["institution"], entry["file_type"]].append((entry["finished_order"], place, case.file))
    for line in lines.values():
        for (_, place, file), (_, next_place, next_file) in pairwise(sorted(line)):
            if next_place < place:
                yield f"{file} ({file.pk}) arrived before {next_file} ({next_file.pk})"
