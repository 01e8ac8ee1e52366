"""Steps that run inside an installation, through `Bench.inside`. They set the stage, and time what has no command."""

import datetime
import json
from dataclasses import replace
from pathlib import Path

from django.contrib import admin
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from backoffice.admin.pages import url_of
from backoffice.events import event, record
from backoffice.models import Event, Preview
from backoffice.phrases import verbatim
from benchmarks.fill import SHAPES, Shape, fill
from deadlines.rules import Rule, add_deadline
from outbound.models import Line, OutboundFile
from retries.endpoints import save_endpoint
from retries.models import Endpoint
from sta_connector.api.tokens import create_token
from sta_connector.models import Scope
from staws.accounts import add_account
from staws.models import Account


def _client():
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="administrator", is_staff=True, is_superuser=True)[0])
    return client


def credentials():
    """A session's key and an API token."""
    session, owner = _client().session.session_key, User.objects.get(username="administrator")
    token = create_token(name="bench", owner=owner, scopes=Scope.values, accounts=Account.objects.all(), by="bench")
    return session, token


def files(count, **shape):
    fill(Shape(**shape), count, only="outbound_files")
    # Rows made in SQL have no line and no content. These columns let them be requeued, and wait their turn.
    for file_type in OutboundFile.objects.values_list("file_type", flat=True).distinct():
        line = Line.objects.get_or_create(institution_id="12345", file_type=file_type)[0]
        unfinished = OutboundFile.objects.filter(file_type=file_type, status__in=["pending", "failed"])
        unfinished.update(line=line, has_content=True)
    OutboundFile.objects.filter(status="pending").update(created_at=timezone.now())
    OutboundFile.objects.filter(cause="rejected").update(cause="refused")
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def awaiting_verdict(path):
    now, account = timezone.now(), Account.objects.get()
    facts = {"file_type": "ACOS016", "file_size": 1, "status": "uploaded", "protocol_open": True, "follow_at": now}
    protocols = json.loads(Path(path).read_text())
    OutboundFile.objects.bulk_create(OutboundFile(protocol=each, account=account, **facts) for each in protocols)


def webhooks(url, count):
    secret = save_endpoint(endpoint=Endpoint(name="bench", kind="webhook", url=url, topics=["alert"]), by="bench")
    record(*(event("alert.opened", f"alert:{n}", verbatim("Bench"), data={"alert": n}) for n in range(count)))
    return secret


def requeue_all():
    """As an operator does it: the preview, and then its confirmation."""
    client = _client()
    shown = client.post(f"{url_of(OutboundFile, 'requeue')}?status=failed", {"select_across": "1"}, follow=True)
    client.post(shown.wsgi_request.get_full_path(), {"preview": Preview.objects.get().pk, "reason": "bench"})
    return f"Requeued {Event.objects.filter(kind='file.requeued').count()}"


def export_all():
    lines = sum(chunk.count(b"\n") for chunk in _client().get(url_of(OutboundFile, "export")).streaming_content)
    return f"Exported {lines - 1}"


def everything(count, users, password):
    """Files spread over an account for each user, and a row of whatever else has pages."""
    for number, user in enumerate(users, 1):
        add_account(name=f"branch{number}", user=user, password=password, by="bench")
    fill(replace(SHAPES["mostly failed"], waiting=0, at_sta=0, types=1, with_trail=True), count)
    (folder := Path("handed-on").resolve()).mkdir()
    save_endpoint(endpoint=Endpoint(name="bench", kind="callback", folder=str(folder)), by="bench")
    rule = Rule(name="Balancete", schedule="day", number=5, shift="later", lag=1, time=datetime.time(12), warn_hours=24)
    main, file_type = Account.objects.get(name="main"), OutboundFile.objects.values_list("file_type", flat=True)[0]
    add_deadline(
        account=main,
        file_type=file_type,
        rule=rule,
        starts_on=timezone.localdate() - datetime.timedelta(300),
        by="bench",
    )


def admin_pages():
    """The address of each page that answers a GET, by name. Exports are timed as bulk work."""
    client, found = _client(), {"index": reverse("admin:index")}
    for model, pages in admin.site._registry.items():
        row = model.objects.order_by("-pk").first()
        for pattern in pages.get_urls():
            if (row or not pattern.pattern.regex.groups) and not pattern.name.endswith("_export"):
                url = reverse(f"admin:{pattern.name}", args=[row.pk] if pattern.pattern.regex.groups else [])
                if client.get(url).status_code == 200:
                    found[pattern.name] = url
    return found
