"""The daily summary. It goes out even when all is well, so that silence means something is wrong."""

from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

from django.utils import timezone

from backoffice.events import event, record
from backoffice.models import Alert, Event
from backoffice.phrases import Phrase, joined, phrase
from config_overrides.catalog import SUMMARY_HOUR
from inbound.models import InboundFile
from inbound.models import Status as InboundStatus
from outbound.models import OutboundFile
from outbound.statuses import IN_LINE, Status

KIND = "alert.summary"
MAX_ALERTS = 20


def send_summary(more: Callable[[], Iterable[Phrase]] = tuple) -> None:
    now = timezone.localtime()
    last = Event.objects.filter(kind=KIND).order_by("id").last()
    if now.hour >= SUMMARY_HOUR() and not (last and timezone.localdate(last.at) == now.date()):
        words = joined([*_lines(), *more()])
        record(event(KIND, "summary", words, data={"kind": "summary", "message": str(words)}))


def _lines() -> Iterator[Phrase]:
    alerts = Alert.objects.open().order_by("opened_at")
    count = alerts.count()
    yield (
        phrase("Daily summary. Open alerts: {count}.", count=count)
        if count
        else phrase("Daily summary. No alert is open.")
    )
    recent = Event.objects.filter(at__gt=timezone.now() - timedelta(days=1))
    yield phrase(
        "In the last 24 hours: {submitted} submitted, {completed} completed, {failed} failed, {received} received.",
        **{
            kind: recent.filter(kind=f"file.{kind}").count()
            for kind in ("submitted", "completed", "failed", "received")
        },
    )
    files = OutboundFile.objects
    yield phrase(
        "Now: {waiting} waiting to be sent, {paused} paused, {at_sta} awaiting a verdict, {inbound} waiting at STA.",
        waiting=files.filter(status__in=IN_LINE).count(),
        paused=files.filter(status=Status.PAUSED).count(),
        at_sta=files.filter(status__in=[Status.UPLOADED, Status.PROCESSING]).count(),
        inbound=InboundFile.objects.filter(status=InboundStatus.WAITING, dismissed=False).count(),
    )
    yield from (Phrase.load(alert.words) for alert in alerts[:MAX_ALERTS])
