"""Turn events into webhooks, in the transaction of the change that they tell of."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, count
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone

from backoffice import quick
from backoffice.models import Event
from config_overrides.catalog import FIRST_DELAY_SECONDS
from retries.attempts import LONGEST_WAIT
from retries.backoff import backoff
from retries.models import Endpoint, ItemType, RetryItem, Topic
from staws.models import Account

PERSISTENCE_SECONDS = 3 * 24 * 3600
ALERT_EVENTS = {"alert.opened", "alert.reminder", "alert.closed", "alert.summary"}
TOPICS: dict[str, Topic] = {topic.value: topic for topic in Topic if topic is not Topic.ALERT}
TOPICS |= dict.fromkeys(ALERT_EVENTS, Topic.ALERT)


_listening = quick.prepared(lambda: Endpoint.objects.filter(kind=ItemType.WEBHOOK, enabled=True).values_list("pk"))
_account_names = quick.prepared(lambda: Account.objects.values_list("pk", "name"))


def attempts_allowed() -> int:
    """As many as spread over about three days."""
    return _attempts(FIRST_DELAY_SECONDS())


@lru_cache(maxsize=4)
def _attempts(first: float) -> int:
    waits = (backoff(number, first=first, longest=LONGEST_WAIT, jitter=0.5) for number in count(1))
    return next(number for number, spent in enumerate(accumulate(waits), 2) if spent >= PERSISTENCE_SECONDS)


def delivery(endpoint: Endpoint, kind: str, reference_id: str, data: Mapping[str, Any]) -> RetryItem:
    """An item not yet saved. Its id is the `webhook-id` of every attempt."""
    return RetryItem(
        item_type=endpoint.kind,
        reference_id=reference_id,
        lane=endpoint.lane,
        max_retries=attempts_allowed(),
        payload=json.dumps({"type": kind, "timestamp": timezone.now(), "data": data}, cls=DjangoJSONEncoder),
    )


def announce(events: Sequence[Event]) -> None:
    events = [each for each in events if each.kind in TOPICS]
    if not events or not (endpoints := quick.fetch(Endpoint, [pk for (pk,) in _listening()]).values()):
        return
    accounts = dict(_account_names())
    items: list[RetryItem] = []
    for each in events:
        data = dict(each.data or {})
        if "account_id" in data:
            data["account"] = accounts.get(data.pop("account_id"))
        items += (delivery(to, each.kind, each.subject, data) for to in endpoints if TOPICS[each.kind] in to.topics)
    quick.insert(items)
