"""Conditions of files and deliveries. Each cause is one alert, however many rows share it."""

from collections import Counter
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone

from backoffice.alerts import Trouble, sync_alerts
from backoffice.models import Event
from backoffice.phrases import Phrase, phrase
from backoffice.reminders import renew
from backoffice.wording import brasilia, labels
from config_overrides.catalog import APPROVAL_HOURS, OUTAGE_MINUTES, POLL_SECONDS, VERDICT_HOURS
from inbound.models import InboundFile, Mailbox
from inbound.models import Status as InboundStatus
from outbound.filters import overdue
from outbound.lines import awaiting_approval_now
from outbound.models import OutboundFile
from outbound.statuses import Cause
from outbound.totals import failure_groups
from retries.models import Endpoint, ItemType, RetryItem, State

KEEPS_FAILING = 3
# How far back the trail is searched for news: longer than `renew` holds any back.
NEWS = timedelta(hours=1)
LISTS = {
    "outbound": "admin:outbound_outboundfile_changelist",
    "inbound": "admin:inbound_inboundfile_changelist",
    "retries": "admin:retries_retryitem_changelist",
}


def _list(name: str, **terms: str) -> str:
    return f"{reverse(LISTS[name])}?{urlencode(terms)}"


def _trail(kind: str) -> QuerySet[Event]:
    return Event.objects.filter(kind=kind).order_by("-at", "-id")


def watch_failures() -> None:
    counts = Counter[str]()
    for group in failure_groups():
        counts[group.cause] += group.files
    # The trail has the latest failures at the end of an index, however many files have failed.
    recent = _trail("file.failed")[:200] if counts else []
    latest = {each.data["cause"]: each for each in reversed(list(recent)) if each.data}
    for cause in counts.keys() - latest.keys():  # a flood of one cause must not bury another's news
        if buried := _trail("file.failed").filter(at__gt=timezone.now() - NEWS, data__cause=cause).first():
            latest[cause] = buried
    troubles = {}
    for cause, count in counts.items():
        named = labels([Cause(cause).label]) if cause in Cause else phrase("No recorded cause")
        words = phrase("Failed files: {count}. {cause}.", cause=named, count=count)
        if (last := latest.get(cause)) and last.data:
            name, why = last.data["file_name"], Phrase.load(last.words)
            words = phrase("{failures} The latest to fail was {name}. {why}", failures=words, name=name, why=why)
        troubles[cause] = Trouble(words, _list("outbound", status="failed", cause=cause, dismissed="no"))
    sync_alerts("files.failed", troubles)
    for cause in counts.keys() & latest.keys():
        renew("files.failed", cause, news_at=latest[cause].at)


def _watch(
    kind: str, rows: QuerySet[Any], since: str, what: Phrase, link: str, *, after: timedelta = timedelta()
) -> None:
    """One alert for all of `rows` whose column `since` is older than `after`."""
    old = rows.filter(**{f"{since}__lte": timezone.now() - after})
    found = old.aggregate(count=Count("*"), oldest=Min(since), newest=Max(since))
    if not found["count"]:
        sync_alerts(kind, {})
        return
    words = phrase(
        "{what}: {count}, the oldest since {since}.", what=what, count=found["count"], since=brasilia(found["oldest"])
    )
    sync_alerts(kind, {"": Trouble(words, link)})
    renew(kind, "", news_at=found["newest"] + after)


def watch_waiting() -> None:
    _watch(
        "files.no_verdict",
        OutboundFile.objects.filter(overdue()).annotate(sent_at=Coalesce("transmitted_at", "created_at")),
        "sent_at",
        phrase("Files whose verdict is overdue"),
        _list("outbound", overdue="yes"),
        after=timedelta(hours=VERDICT_HOURS()),
    )
    _watch(
        "files.unapproved",
        OutboundFile.objects.filter(awaiting_approval_now()),
        "created_at",
        phrase("Files that have waited too long for approval"),
        _list("outbound", awaiting_approval="yes"),
        after=timedelta(hours=APPROVAL_HOURS()),
    )


def watch_inbound() -> None:
    under_way = InboundFile.objects.filter(status__in=[InboundStatus.QUEUED, InboundStatus.DOWNLOADING])
    # Spelled as the small index on failing files is, or SQLite reads every queued file.
    failing = under_way.filter(retry_count__gt=0).filter(retry_count__gte=KEEPS_FAILING)
    _watch(
        "inbound.failing",
        failing,
        "created_at",
        phrase("Inbound files whose download keeps failing"),
        _list("inbound", failing="yes"),
    )
    # A file may have been listed long before it joined them.
    joined = _trail("inbound.retrying").filter(at__gt=timezone.now() - NEWS, data__retry_count=KEEPS_FAILING)
    if news := joined.filter(Exists(failing.filter(pk=OuterRef("subject")))).first():
        renew("inbound.failing", "", news_at=news.at)
    _watch(
        "inbound.gone",
        InboundFile.objects.filter(status=InboundStatus.GONE, dismissed=False),
        "updated_at",
        phrase("Inbound files that STA withdrew before they were downloaded"),
        _list("inbound", status="gone", dismissed="no"),
    )
    stale = timezone.now() - timedelta(minutes=OUTAGE_MINUTES(), seconds=POLL_SECONDS())
    troubles = {}
    for mailbox in Mailbox.objects.filter(error__isnull=False, polled_at__lt=stale).select_related("account"):
        words = phrase(
            "Account {name} has not listed its inbound files since {since}. {why}",
            name=mailbox.account,
            since=brasilia(mailbox.polled_at),
            why=Phrase.load(mailbox.error or []),
        )
        troubles[mailbox.account.name] = Trouble(words)
    sync_alerts("inbound.unlisted", troubles)


def watch_deliveries() -> None:
    waiting = Q(state=State.WAITING, retry_count__gte=KEEPS_FAILING)
    endpoints = {endpoint.lane: endpoint.name for endpoint in Endpoint.objects.all()}
    names: dict[str, str | Phrase] = {**endpoints, "email": phrase("the mail server")}
    # A test event is about its own endpoint. Nothing is owed when it fails.
    failing = RetryItem.objects.filter(waiting | Q(state=State.EXHAUSTED), lane__in=names).exclude(
        reference_id=F("lane")
    )
    lanes = failing.values_list("lane").annotate(count=Count("*"), since=Min("created_at", filter=waiting))
    troubles = {}
    for lane, count, _ in lanes:
        words = phrase("Deliveries to {name} that keep failing: {count}.", name=names[lane], count=count)
        terms = {"endpoint": endpoints[lane]} if lane in endpoints else {"type": ItemType.EMAIL}
        troubles[lane] = Trouble(words, _list("retries", state="waiting,exhausted", **terms))
    sync_alerts("delivery.failing", troubles)
    # Only a new spell of failure is news. Were each delivery, the alert's own would keep it going.
    for lane, _, since in lanes:
        if since:
            renew("delivery.failing", lane, news_at=since)
