"""Alerts open once, however often their condition is seen, and close when it clears."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from backoffice.events import event, record
from backoffice.models import Alert, Event
from backoffice.phrases import Phrase, bounded, phrase


@dataclass(frozen=True)
class Trouble:
    words: Phrase
    link: str = ""  # the admin path at which to deal with it


@transaction.atomic
def open_alert(kind: str, subject: str, trouble: Trouble, *, one_off: bool = False) -> None:
    fields = {"message": str(trouble.words), "words": trouble.words.dump(), "link": trouble.link}
    alert, opened = Alert.objects.get_or_create(
        kind=kind, subject=subject, closed_at=None, defaults={**fields, "one_off": one_off}
    )
    if opened:
        record(alert_event(alert, "alert.opened", trouble.words))
    elif alert.message != fields["message"]:
        Alert.objects.filter(pk=alert.pk).update(**fields)
        if one_off:  # something more has happened, and no watch will tell of it
            vars(alert).update(fields)
            record(alert_event(alert, "alert.reminder", trouble.words))


@transaction.atomic
def close_alert(kind: str, subject: str) -> None:
    for alert in Alert.objects.open().filter(kind=kind, subject=subject).select_for_update():
        alert.closed_at = timezone.now()
        alert.save(update_fields=["closed_at"])
        record(alert_event(alert, "alert.closed", phrase("Cleared: {alert}", alert=Phrase.load(alert.words))))


def sync_alerts(kind: str, troubles: Mapping[str, Trouble]) -> None:
    """Make the open alerts of a kind exactly `troubles`, which is keyed by subject."""
    standing = dict(Alert.objects.open().filter(kind=kind).values_list("subject", "message"))
    for subject in standing.keys() - troubles.keys():
        close_alert(kind, subject)
    for subject, trouble in troubles.items():
        if standing.get(subject) != str(trouble.words):
            open_alert(kind, subject, trouble)


@transaction.atomic
def acknowledge(*, alert: Alert, by: str, note: str = "") -> bool:
    """False if it was closed or acknowledged already."""
    now = timezone.now()
    unseen = Alert.objects.open().filter(pk=alert.pk, acknowledged_at=None)
    if not unseen.update(
        acknowledged_at=now, acknowledged_by=by, note=bounded(note), closed_at=now if alert.one_off else None
    ):
        return False
    words = phrase("Acknowledged: {alert}", alert=Phrase.load(alert.words))
    record(alert_event(alert, "alert.acknowledged", words, by=by, reason=note))
    return True


def alert_event(alert: Alert, kind: str, words: Phrase, *, by: str = "", reason: str = "") -> Event:
    data = {"alert": alert.pk, "kind": alert.kind, "about": alert.subject, "message": alert.message, "link": alert.link}
    return event(kind, f"alert:{alert.pk}", words, by=by, reason=reason, data=data)
