"""What administrators do with endpoints."""

import base64
import secrets
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from backoffice.alerts import close_alert
from backoffice.encryption import encrypt
from backoffice.events import event, record
from backoffice.leases import RELEASED
from backoffice.operations import perform
from backoffice.outcome import Outcome
from backoffice.phrases import Refusal, phrase
from backoffice.wording import labels
from retries.addresses import check_url
from retries.announce import delivery
from retries.models import OPEN, Endpoint, ItemType, RetryItem, State, Topic
from retries.operations import RETRY_NOW
from retries.webhooks import GONE
from staws.file_types import find_type
from staws.systems import clean_systems

OVERLAP = timedelta(hours=24)


def check_endpoint(endpoint: Endpoint) -> None:
    """Raises a Refusal, and tidies what was typed."""
    endpoint.url, endpoint.folder = endpoint.url.strip(), endpoint.folder.strip()
    endpoint.systems = clean_systems(endpoint.systems)
    endpoint.file_types = sorted({find_type(text).name for text in endpoint.file_types})
    if endpoint.kind == ItemType.WEBHOOK:
        if endpoint.folder or endpoint.account or endpoint.systems or endpoint.file_types:
            raise Refusal(phrase("A folder, an account, systems and file types are for callbacks only."))
        if not endpoint.topics or not set(endpoint.topics) <= set(Topic.values):
            raise Refusal(phrase("Choose the events that this webhook announces."))
    elif endpoint.topics:
        raise Refusal(phrase("Events are for webhooks only."))
    elif bool(endpoint.url) == bool(endpoint.folder):
        raise Refusal(phrase("A callback needs a URL or a folder, and not both."))
    if not endpoint.folder:
        check_url(endpoint.url)
    elif not Path(endpoint.folder).is_absolute():
        raise Refusal(phrase("The folder must be a full path."))
    elif Path(endpoint.folder).resolve().is_relative_to(settings.STA_DATA_DIR):
        raise Refusal(phrase("The folder cannot be inside the connector's own data folder."))


def save_endpoint(*, endpoint: Endpoint, by: str) -> str | None:
    """A new endpoint's secret is returned, to be shown this once."""
    check_endpoint(endpoint)
    with transaction.atomic():
        stored = Endpoint.objects.select_for_update().filter(pk=endpoint.pk).first()
        if stored and stored.kind != endpoint.kind:
            raise Refusal(phrase("An endpoint keeps its kind. Add another one instead."))
        secret = None if stored else new_secret()
        if secret:
            endpoint.encrypted_secret = encrypt(secret)
        editable = [field for field in Endpoint._meta.fields if field.editable and not field.primary_key]
        endpoint.save(update_fields=[field.name for field in editable] if stored else None)
        changed = [
            f.verbose_name for f in editable if stored and f.value_from_object(stored) != f.value_from_object(endpoint)
        ]
        if not stored:
            record(event("endpoint.added", endpoint.lane, phrase("Endpoint {name} was added.", name=endpoint), by=by))
        elif changed:
            words = phrase("Endpoint {name} was changed: {fields}.", name=endpoint, fields=labels(changed))
            record(event("endpoint.changed", endpoint.lane, words, by=by))
        if endpoint.enabled:
            close_alert(GONE, endpoint.lane)
    return secret


def remove_endpoint(*, endpoint: Endpoint, by: str, reason: str = "") -> None:
    """A disabled callback goes on collecting deliveries, which keep their files and their alert. This ends that."""
    with transaction.atomic():
        if not Endpoint.objects.filter(pk=endpoint.pk, enabled=False).delete()[0]:
            raise Refusal(phrase("Disable the endpoint first."))
        RetryItem.objects.filter(state__in=OPEN, lane=endpoint.lane).update(
            state=State.DISCARDED, updated_at=timezone.now(), **RELEASED
        )
        words = phrase("Endpoint {name} was removed.", name=endpoint)
        record(event("endpoint.removed", endpoint.lane, words, by=by, reason=reason))
        close_alert(GONE, endpoint.lane)


@transaction.atomic
def rotate_secret(*, endpoint: Endpoint, by: str) -> str:
    current, secret = Endpoint.objects.select_for_update().get(pk=endpoint.pk), new_secret()
    Endpoint.objects.filter(pk=endpoint.pk).update(
        encrypted_secret=encrypt(secret),
        encrypted_old_secret=current.encrypted_secret,
        old_secret_until=timezone.now() + OVERLAP,
    )
    record(event("endpoint.rotated", endpoint.lane, phrase("Endpoint {name} has a new secret.", name=endpoint), by=by))
    return secret


@transaction.atomic
def send_test(*, endpoint: Endpoint, by: str) -> RetryItem:
    item = delivery(endpoint, "test", endpoint.lane, {"endpoint": endpoint.name})
    item.max_retries = 1
    item.save()
    record(event("endpoint.tested", endpoint.lane, phrase("A test event was queued for {name}.", name=endpoint), by=by))
    return item


def replay_failed(*, endpoint: Endpoint, by: str, reason: str = "") -> Outcome:
    failed = RetryItem.objects.filter(lane=endpoint.lane, state__in=[State.EXHAUSTED, State.WAITING], retry_count__gt=0)
    return perform(RETRY_NOW, ids=list(failed.values_list("pk", flat=True)), by=by, reason=reason)


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
