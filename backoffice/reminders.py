"""An alert reminds while it lasts, until someone acknowledges it."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Cast, Coalesce, Concat
from django.utils import timezone

from backoffice.alerts import alert_event
from backoffice.events import record
from backoffice.models import Alert, Event
from backoffice.phrases import Phrase, phrase

REMINDER = "alert.reminder"
NEWS_WAITS = timedelta(minutes=10)


def _last_told_before(moment: datetime) -> QuerySet[Alert]:
    subject = Concat(Value("alert:"), Cast(OuterRef("pk"), TextField()), output_field=TextField())
    trail = Event.objects.filter(subject=subject, kind__endswith="reminder").order_by("-id")
    told_at = Coalesce(Subquery(trail.values("at")[:1]), "opened_at")
    return Alert.objects.open().alias(told_at=told_at).filter(told_at__lt=moment)


def _claim(due: QuerySet[Alert]) -> list[Alert]:
    """Every web process may be here at once, so they are judged again under a lock. Call it in a transaction."""
    ids = list(due.values_list("pk", flat=True))
    locked = list(Alert.objects.filter(pk__in=ids).order_by("pk").select_for_update().values_list("pk", flat=True))
    return list(due.filter(pk__in=locked))


def still_open(alert: Alert) -> Phrase:
    return phrase("Still open: {alert}", alert=Phrase.load(alert.words))


@transaction.atomic
def remind(*, every: timedelta) -> None:
    due = _last_told_before(timezone.now() - every).filter(acknowledged_at=None)
    record(*(alert_event(alert, REMINDER, still_open(alert)) for alert in _claim(due)))


@transaction.atomic
def renew(kind: str, subject: str, *, news_at: datetime) -> None:
    """One alert stands for many failures, so a new one must be told too, even if the earlier were acknowledged."""
    due = _last_told_before(min(news_at, timezone.now() - NEWS_WAITS)).filter(kind=kind, subject=subject)
    for alert in _claim(due.exclude(acknowledged_at__gte=news_at)):
        Alert.objects.filter(pk=alert.pk).update(acknowledged_at=None, acknowledged_by="", note="")
        record(alert_event(alert, REMINDER, Phrase.load(alert.words)))
