"""The chore that turns deadlines into alerts."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from django.db.models import Count, DateTimeField, Exists, F, Max, OuterRef, Q, Value
from django.db.models.functions import Coalesce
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
EVER = datetime(2000, 1, 1, tzinfo=UTC)
SLACK = timedelta(minutes=5)  # for a failure that had yet to commit, and for nodes whose clocks differ


def unsettled() -> list[Standing]:
    """Every occurrence that may need a person, however old."""
    plan_ahead()
    now = timezone.now()
    # One seek in an index for each occurrence, however many files have failed.
    failed_since = OutboundFile.objects.filter(
        file_type=OuterRef("deadline__file_type"),
        period=OuterRef("period"),
        status=Status.FAILED,
        updated_at__gt=OuterRef("shaken_after"),
    )
    occurrences = Occurrence.objects.alias(
        shaken_after=Coalesce(F("met_at") - SLACK, Value(EVER), output_field=DateTimeField())
    )
    return standings(occurrences.filter(Q(warn_at__lte=now, met_at=None) | Exists(failed_since), waiver=""))


def needing_attention() -> list[Standing]:
    """Nearest to now first, so that a short list never loses today's to old misses."""
    now, urgent = timezone.now(), [standing for standing in unsettled() if standing.needs_attention]
    return sorted(urgent, key=lambda standing: abs(standing.occurrence.due_at - now))


def watch_deadlines() -> None:
    plan_ahead()
    for deadline in Deadline.objects.filter(ended_at=None, by_submission=True).select_related("account"):
        assign_by_submission(deadline)
    troubles: dict[str, dict[str, Trouble]] = {MISSED: {}, REJECTED: {}, AT_RISK: {}, NO_PERIOD: dict(stray_troubles())}
    began = timezone.now()
    for standing in (judged := unsettled()):
        occurrence = standing.occurrence
        link = reverse("admin:deadlines_occurrence_change", args=[occurrence.pk])
        for kind in _kinds(standing):
            troubles[kind][occurrence.subject] = Trouble(standing.words, link)
    for kind, each in troubles.items():
        sync_alerts(kind, each)
    _note_met(judged, began)


def _kinds(standing: Standing) -> Iterator[str]:
    if standing.state == State.MISSED:
        yield MISSED
    if standing.state == State.REJECTED or (standing.state == State.STOPPED and standing.accepted):
        yield REJECTED
    # Apart from the rejection's, which may have been acknowledged weeks before.
    if standing.at_risk and not standing.accepted:
        yield AT_RISK


def _note_met(judged: list[Standing], at: datetime) -> None:
    met = Occurrence.objects.filter(pk__in=[each.occurrence.pk for each in judged if each.state in MET])
    met.update(met_at=at)
    # They are judged again, since a file may have been reassigned meanwhile.
    unmet = [each.occurrence.pk for each in [*judged, *standings(met)] if each.state not in MET]
    Occurrence.objects.filter(pk__in=unmet).exclude(met_at=None).update(met_at=None)


def stray_troubles() -> Iterator[tuple[str, Trouble]]:
    for deadline in watched():
        found = strays(deadline).aggregate(count=Count("pk"), newest=Max("created_at"))
        if found["count"]:
            words = phrase(
                "{count} of the {type} files named no period that is owed. Such a file meets no deadline.",
                type=deadline.file_type,
                count=found["count"],
            )
            # By day, so that acknowledging these does not hide next week's.
            subject = f"{deadline.subject}:{timezone.localdate(found['newest'])}"
            yield subject, Trouble(words, reverse("admin:deadlines_deadline_change", args=[deadline.pk]))
