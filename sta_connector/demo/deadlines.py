"""The demo's deadlines. They are made up, and placed around today so that any month shows each state."""

from collections.abc import Iterator
from datetime import time

from django.utils import timezone

from deadlines.assign import enter_protocols
from deadlines.days import month_start
from deadlines.models import Occurrence, Schedule, Shift
from deadlines.month import month_of
from deadlines.rules import Rule, add_deadline
from deadlines.standing import State
from deadlines.waivers import waive
from outbound.intake import Source
from outbound.submit import Submission, submit
from staws.models import Account
from staws.simulator import Simulator

END_OF_DAY = time(23, 59, 59)


def add_deadlines(account: Account, simulator: Simulator, by: str) -> None:
    today = timezone.localdate()

    def owed(name: str, file_type: str, days_from_now: int) -> Occurrence:
        """No later than the month's last second, and no earlier than its first."""
        rule = Rule(
            name=f"Exemplo: {name}",
            schedule=Schedule.DAY,
            number=min(31, max(1, today.day + days_from_now)),
            shift=Shift.STAYS,
            lag=1,
            time=END_OF_DAY if days_from_now > 0 else time(18) if today.day + days_from_now > 0 else time.min,
            warn_hours=72,
        )
        deadline = add_deadline(account=account, file_type=file_type, rule=rule, starts_on=month_start(today), by=by)
        return deadline.occurrences.earliest("due_at")

    def send(occurrence: Occurrence, *names: str) -> None:
        file_type, together = occurrence.deadline.file_type, len(names) > 1
        submission = Submission(
            account=account, file_type=file_type, period=occurrence.period, together=together, by=by
        )
        list(submit([Source(name, [f'<documento nome="{name}"/>'.encode()]) for name in names], submission))

    send(owed("entregue em partes", "ASCR326", 1), "parte1.xml", "parte2.xml")
    owed("por entregar", "ASCR342", 2)
    send(owed("rejeitado", "ARSA2030", 8), "risco_reject.xml")
    owed("esquecido", "ASCR344", -1)
    waive(occurrence=owed("dispensado", "AJUD302", -4), by=by, reason="Sem movimento no período.")
    protocol = simulator.file_by_hand(account.user, b"<mensagem/>", file_type="AMES101", name="mensagem.xml")
    enter_protocols(occurrence=owed("enviado pelo STA Web", "AMES101", -3), protocols=protocol, by=by)


def outcomes() -> Iterator[tuple[str, bool]]:
    """What the demo sets out to show, and whether each has happened."""
    due = month_of({}).due
    states = {standing.state for standing in due}
    yield "a deadline met", State.ACCEPTED in states
    yield "a deadline at risk", any(each.at_risk and each.state == State.NOT_SUBMITTED for each in due)
    yield "a deadline reopened by a rejection", State.REJECTED in states
    yield "a deadline missed", State.MISSED in states
    yield "a protocol filed by hand, checked and found late", State.LATE in states
