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


def remind(*, every: timedelta) -> None:
    for alert in _last_told_before(timezone.now() - every).filter(acknowledged_at=None):
        record(alert_event(alert, REMINDER, phrase("Still open: {alert}", alert=Phrase.load(alert.words))))


@transaction.atomic
def renew(kind: str, subject: str, *, news_at: datetime) -> None:
    """One alert stands for many failures, so a new one must be told too, even if the earlier were acknowledged."""
    for alert in _last_told_before(min(news_at, timezone.now() - NEWS_WAITS)).filter(kind=kind, subject=subject):
        if not alert.acknowledged_at or alert.acknowledged_at < news_at:
            Alert.objects.filter(pk=alert.pk).update(acknowledged_at=None, acknowledged_by="", note="")
            record(alert_event(alert, REMINDER, Phrase.load(alert.words)))
