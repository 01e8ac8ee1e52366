"""Steps that run inside an installation, through `Bench.inside`. They set the stage, and time what has no command."""

import json
import time
from dataclasses import replace
from pathlib import Path

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone

from backoffice.admin.pages import url_of
from backoffice.events import event, record
from backoffice.models import Preview
from backoffice.phrases import verbatim
from benchmarks.fill import SHAPES, Shape, fill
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
    client, began = _client(), time.perf_counter()
    shown = client.post(f"{url_of(OutboundFile, 'requeue')}?status=failed", {"select_across": "1"}, follow=True)
    client.post(shown.wsgi_request.get_full_path(), {"preview": Preview.objects.only("pk").get().pk, "reason": "bench"})
    seconds = time.perf_counter() - began
    if OutboundFile.objects.filter(status="failed").exists():
        raise RuntimeError("Some files were not requeued.")
    return seconds


def export_all():
    client, began = _client(), time.perf_counter()
    lines = sum(chunk.count(b"\n") for chunk in client.get(url_of(OutboundFile, "export")).streaming_content)
    seconds = time.perf_counter() - began
    if lines < OutboundFile.objects.filter(submitted_by="").count():
        raise RuntimeError("Some files were not exported.")
    return seconds


def everything(count, *, accounts):
    fill(replace(SHAPES["mostly failed"], waiting=0, at_sta=0, types=1, with_trail=True), count)
    for number in range(accounts - 2):
        add_account(name=f"branch {number}", user=f"12345{number + 2:04}.operator", password="unused", by="bench")
    Account.objects.exclude(name="main").update(paused_at=timezone.now())
