"""An acknowledged alert must not hide what happens next, and a settled one must not come back."""

from datetime import timedelta

import pytest
from django.db.models.functions import Now
from django.utils import timezone

from backoffice.alerts import acknowledge
from backoffice.events import event, record
from backoffice.models import Alert, Event, Heartbeat
from backoffice.phrases import verbatim
from inbound.download import attempt_failed
from inbound.models import InboundFile
from outbound.moves import fail
from outbound.statuses import Cause
from retries.endpoints import send_test
from retries.models import Endpoint, RetryItem
from sta_connector.jobs import JOBS
from sta_connector.watch.files import watch_deliveries, watch_failures, watch_inbound
from sta_connector.watch.machine import free_mib, watch_disk, watch_jobs
from sta_connector.watch.watchdog import look_once

pytestmark = pytest.mark.django_db


def ago(**span):
    return timezone.now() - timedelta(**span)


def reminders():
    return Event.objects.filter(kind="alert.reminder").count()


def acknowledged(watch):
    watch()
    Alert.objects.update(opened_at=ago(hours=1))
    acknowledge(alert=Alert.objects.get(), by="operator")
    watch()
    assert reminders() == 0


def test_a_rejection_is_told_although_a_flood_of_other_failures_follows_it(queue):
    fail(queue("first.xml"), Cause.REJECTED, verbatim("No"), on_sta_word=True)
    acknowledged(watch_failures)
    fail(queue("second.xml"), Cause.REJECTED, verbatim("No"), on_sta_word=True)
    data = {"cause": "attempts", "file_name": "other.xml", "protocol": ""}
    record(*(event("file.failed", "other", verbatim("Cut"), data=data) for _ in range(300)))
    watch_failures()
    assert "second.xml" in Event.objects.get(kind="alert.reminder").message


def test_an_old_inbound_file_that_starts_failing_is_told(account):
    facts = {"account": account, "available_at": ago(days=2), "created_at": ago(days=2), "status": "queued"}
    known = InboundFile.objects.create(protocol="1", retry_count=3, **facts)
    other = InboundFile.objects.create(protocol="2", retry_count=2, **facts)
    acknowledged(watch_inbound)
    attempt_failed(known, verbatim("Cut"))
    watch_inbound()
    assert reminders() == 0
    attempt_failed(other, verbatim("Cut"))
    watch_inbound()
    assert reminders() == 1


def test_an_endpoint_that_fails_anew_is_told_once_although_old_failures_remain():
    item = {"item_type": "callback", "lane": Endpoint.objects.create(name="ledger", kind="callback").lane}
    RetryItem.objects.create(state="exhausted", created_at=ago(days=30), **item)
    acknowledged(watch_deliveries)
    for _ in range(2):
        RetryItem.objects.create(retry_count=3, **item)
        watch_deliveries()
    assert reminders() == 1


def test_a_failed_test_event_is_no_alert():
    send_test(endpoint=Endpoint.objects.create(name="ledger", kind="webhook"), by="operator")
    RetryItem.objects.update(state="exhausted")
    watch_deliveries()
    assert not Alert.objects.exists()


def test_a_further_job_that_stops_is_told():
    Heartbeat.objects.bulk_create(Heartbeat(node="one", job=job.name, beat_at=Now()) for job in JOBS)
    Heartbeat.objects.filter(job="follow").update(beat_at=ago(hours=2))
    acknowledged(lambda: watch_jobs(JOBS))
    Heartbeat.objects.filter(job="upload").update(beat_at=ago(seconds=61))
    Alert.objects.update(acknowledged_at=ago(seconds=30))
    watch_jobs(JOBS)
    assert "upload, follow" in Event.objects.get(kind="alert.reminder").message


def test_the_web_side_reminds_while_the_workers_are_stopped():
    look_once(seconds=0)
    Alert.objects.update(opened_at=ago(hours=5))
    look_once(seconds=0)
    look_once(seconds=0)
    assert reminders() == 1


def test_free_space_that_hovers_at_the_limit_is_one_alert(configure):
    for share in (1.04, 0.96, 1.04, 0.96):
        configure({"alerts.free_disk_mib": int(free_mib() * share)})
        watch_disk()
    assert Alert.objects.get().closed_at is None
    configure({"alerts.free_disk_mib": free_mib() // 2})
    watch_disk()
    assert Alert.objects.get().closed_at
