"""Time the admin's pages with Django's client, middleware and templates included, and print them as JSON.

It runs inside an installation that it fills, with no workers: `python -m benchmarks admin_pages` sets that up.
"""

import json
import statistics
import sys
import time
from datetime import date, timedelta
from urllib.parse import urlencode

from django.contrib.auth.models import Group, User
from django.test import Client
from django.urls import reverse

from benchmarks.fill import SHAPES, checksum, file_id, fill
from inbound.models import Status as InboundStatus
from outbound.models import OutboundFile
from outbound.statuses import Status
from retries.models import State
from sta_connector.dashboard.periods import PERIODS
from staws.accounts import add_account

RUNS = 5


def pages(shape, count):
    """The group, the URL's name and the query of each. A value that no row has is often the slowest."""
    n = count // 2
    file = OutboundFile.objects.get(pk=file_id(n))
    day = file.created_at.date()
    days = [{"since": day}, {"until": day}, {"since": day, "until": day + timedelta(30)}, {"until": date(2000, 1, 1)}]
    common = [{"type": file.file_type}, {"system": file.source_system}, {"account": "main"}]
    kinds = [*common[:2], {"type": "ZZZZ999"}, {"system": "ZZZ"}]
    files = [*days, *kinds, *_each("account", "main", "idle"), *_each("dismissed", "yes", "no")]
    exact = _each("search", f"{n:,}".replace(",", "."), file.pk, checksum(n), file.file_name)
    failures = {"status": "failed", "dismissed": "no"}
    lists = {
        "outbound_outboundfile": [
            *files,
            *exact,
            *_each("status", *Status.values, "pending,retrying", "uploaded,processing", "completed,failed"),
            *_each("cause", "rejected", "discarded"),
            *_each("period", "2026-01", "2020-01"),
            *_each("awaiting_approval", "yes", "no"),
            *_each("overdue", "yes", "no"),
            *({"status": status} | kind for status in ("completed", "failed", "paused") for kind in common),
            {"status": "completed", "since": day},
            failures,
            failures | {"cause": "refused"},
            failures | {"cause": "refused", "type": file.file_type},
            failures | {"cause": "discarded", "type": file.file_type},
        ],
        "inbound_inboundfile": [
            *files,
            *exact,
            *_each("status", *InboundStatus.values, "queued,downloading"),
            *_each("failing", "yes", "no"),
            *({"status": status} | kind for status in ("received", "gone") for kind in common),
            {"status": "waiting", "dismissed": "no"},
        ],
    }
    if shape.with_trail:
        by_id = {"search": file.pk}
        lists |= {
            "inbound_processedprotocol": [*days, *kinds, {"search": n}],
            "retries_retryitem": [*days, by_id, *_each("state", *State.values), *_each("type", "webhook", "email")],
            "backoffice_event": [
                *days,
                by_id,
                {"subject": file.pk},
                *_each("kind", "file.completed", "file.failed"),
                *_each("by", "operator", "nobody"),
            ],
        }
    for period in PERIODS:
        yield "dashboard", "index", {"period": period}
    for model, queries in lists.items():
        for query in [{}, *queries]:
            group = "exact search" if "search" in query else "filter" if query else "list"
            yield group, f"{model}_changelist", query


def _each(key, *values):
    return [{key: value} for value in values]


def milliseconds(client, url):
    """The median of several runs, after one that warms the caches."""
    times = []
    for _ in range(1 + RUNS):
        began = time.perf_counter()
        response = client.get(url)
        times.append(1000 * (time.perf_counter() - began))
        if response.status_code != 200:
            raise RuntimeError(f"{url} answered {response.status_code}.")
    return statistics.median(times[1:])


def timings(shape, count):
    user = User.objects.get_or_create(username="operator", is_staff=True)[0]
    user.groups.add(Group.objects.get(name="operator"))
    client = Client(SERVER_NAME="localhost")
    client.force_login(user)
    for group, name, query in pages(shape, count):
        url = f"{reverse(f'admin:{name}')}?{urlencode(query, safe=',')}"
        yield group, url, milliseconds(client, url)


def main(shape_name, count):
    fill(SHAPES[shape_name], count)
    add_account(name="idle", user="543210001.operator", password="unused", by="benchmark")
    json.dump(list(timings(SHAPES[shape_name], count)), sys.stdout)
