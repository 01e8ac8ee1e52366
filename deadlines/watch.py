"""The chore that turns deadlines into alerts."""

from collections.abc import Iterator

from django.db.models import Count, Max, Q
from django.urls import reverse
from django.utils import timezone

from backoffice.alerts import Trouble, sync_alerts
from backoffice.phrases import phrase
from deadlines.models import Deadline, Occurrence
from deadlines.plan import plan_ahead
from deadlines.standing import MET, Standing, State, standings
from deadlines.strays import assign_by_submission, strays, watched
from outbound.models import OutboundFile
from outbound.statuses import Status

AT_RISK, MISSED, REJECTED, NO_PERIOD = "deadline.at_risk", "deadline.missed", "deadline.rejected", "deadline.no_period"


def unsettled() -> list[Standing]:
    """Every occurrence that may need a person, however old. A failed file reopens even one that was met."""
    plan_ahead()
    failed = OutboundFile.objects.filter(status=Status.FAILED, dismissed=False)
    reopened = Occurrence.objects.named_by(failed).values("pk")
    return standings(
        Occurrence.objects.filter(Q(warn_at__lte=timezone.now(), met=False) | Q(pk__in=reopened), waiver="")
    )


def needing_attention() -> list[Standing]:
    return [standing for standing in unsettled() if standing.needs_attention]


def watch_deadlines() -> None:
    plan_ahead()
    for deadline in Deadline.objects.filter(ended_at=None, by_submission=True).select_related("account"):
        assign_by_submission(deadline)
    troubles: dict[str, dict[str, Trouble]] = {MISSED: {}, REJECTED: {}, AT_RISK: {}, NO_PERIOD: dict(stray_troubles())}
    for standing in unsettled():
        occurrence = standing.occurrence
        link = reverse("admin:deadlines_occurrence_change", args=[occurrence.pk])
        for kind in _kinds(standing):
            troubles[kind][occurrence.subject] = Trouble(standing.words, link)
        if occurrence.met != (standing.state in MET):
            _note_met(standing)
    for kind, each in troubles.items():
        sync_alerts(kind, each)


def _kinds(standing: Standing) -> Iterator[str]:
    if standing.state == State.MISSED:
        yield MISSED
    if standing.state == State.REJECTED or (standing.state == State.STOPPED and standing.accepted):
        yield REJECTED
    # Apart from the rejection's, which may have been acknowledged weeks before.
    if standing.at_risk and not standing.accepted:
        yield AT_RISK


def _note_met(standing: Standing) -> None:
    row = Occurrence.objects.filter(pk=standing.occurrence.pk)
    row.update(met=standing.state in MET)
    # Its file may have been reassigned since it was judged.
    if standing.state in MET and any(again.state not in MET for again in standings(row)):
        row.update(met=False)


def stray_troubles() -> Iterator[tuple[str, Trouble]]:
    for deadline in watched():
        found = strays(deadline).aggregate(count=Count("pk"), newest=Max("created_at"))
        if found["count"]:
            words = phrase(
                "Files of type {type} that count for no deadline, as they name no period that is owed: {count}.",
                type=deadline.file_type,
                count=found["count"],
            )
            # By day, so that acknowledging these does not hide next week's.
            subject = f"{deadline.subject}:{timezone.localdate(found['newest'])}"
            yield subject, Trouble(words, reverse("admin:deadlines_deadline_change", args=[deadline.pk]))
