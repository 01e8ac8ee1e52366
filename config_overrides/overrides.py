"""List, set and unset overrides."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from backoffice.events import event, record
from backoffice.models import Event
from backoffice.phrases import Refusal, phrase
from config_overrides.models import ConfigOverride
from config_overrides.setting import Setting, Source, as_text, forget_cached, registry

CHANGED = "setting.changed"


@dataclass(frozen=True)
class Standing:
    setting: Setting[Any]
    value: Any
    source: Source
    last_change: Event | None

    @property
    def version(self) -> int:
        """What a form passes back as `seen`."""
        return self.last_change.pk if self.last_change else 0


def find(key: str) -> Setting[Any]:
    try:
        return registry[key.strip().lower()]
    except KeyError:
        raise Refusal(phrase("There is no run-time setting named “{key}”.", key=key)) from None


def standings() -> list[Standing]:
    forget_cached()
    latest = Event.objects.filter(kind=CHANGED).values("subject").annotate(last=Max("id")).values("last")
    changes = {change.subject: change for change in Event.objects.filter(pk__in=latest)}
    return [Standing(each, *each.resolve(), changes.get(key)) for key, each in sorted(registry.items())]


@transaction.atomic
def change(*, key: str, text: str | None, by: str, reason: str = "", seen: int | None = None) -> None:
    """Set an override, or with no `text` remove it. `seen` is the version that the operator was looking at."""
    setting = find(key)
    value = None if text is None else as_text(setting.parse(text))
    # The row, made if need be, is the lock that puts two changes in order.
    row, made = ConfigOverride.objects.select_for_update().get_or_create(key=setting.key, defaults={"value": ""})
    forget_cached()
    before = as_text(setting())
    last = Event.objects.filter(kind=CHANGED, subject=setting.key).order_by("id").last()
    if seen is not None and last and last.pk != seen:
        raise Refusal(phrase("{by} changed {key} while you were editing it. Look again.", by=last.by, key=setting.key))
    if value is None:
        row.delete()
        words = phrase("The override of {key} ({before}) was removed.", key=setting.key, before=before)
    else:
        row.value, row.updated_at = value, timezone.now()
        row.save()
        words = phrase("{key} changed from {before} to {after}.", key=setting.key, before=before, after=value)
    if value is not None or not made:
        record(event(CHANGED, setting.key, words, by=by, reason=reason))
    forget_cached()
