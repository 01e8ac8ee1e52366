from datetime import timedelta

import pytest
from django.db.models.functions import Now
from django.utils import timezone

from backoffice.alerts import Trouble, acknowledge, open_alert
from backoffice.models import Alert, Event, Heartbeat
from backoffice.operations import perform
from backoffice.phrases import verbatim
from backoffice.reminders import remind
from inbound.mailboxes import mailbox_of
from inbound.models import InboundFile, Mailbox
from outbound.approve import APPROVE
from outbound.models import OutboundFile
from outbound.moves import fail
from outbound.statuses import Cause
from outbound.tidy import DISMISS
from retries.models import Endpoint, RetryItem
from sta_connector.jobs import JOBS, watch_everything
from sta_connector.watch.machine import watch_jobs
from staws.models import FileType

pytestmark = pytest.mark.django_db


def ago(**span):
    return timezone.now() - timedelta(**span)


def standing():
    watch_everything()
    return {alert.kind: alert.message for alert in Alert.objects.open().exclude(kind="jobs.stopped")}


def told(kind):
    return Event.objects.filter(kind=kind).exclude(message__contains="these jobs").count()


def reject(file):
    fail(file, Cause.REJECTED, verbatim("Saldo divergente"), on_sta_word=True)
    return file


@pytest.fixture(autouse=True)
def _any_disk_will_do(configure):
    configure({"alerts.free_disk_mib": 64})


def test_failures_of_one_cause_are_one_alert_that_closes_when_they_are_dealt_with(queue):
    files = [reject(queue(f"{number}.xml")) for number in range(20)]
    assert standing() == standing()
    assert (
        "Failed files: 20. Rejected by BCB. The latest to fail was 19.xml. Saldo divergente"
        in standing()["files.failed"]
    )
    assert told("alert.opened") == 1
    perform(DISMISS, ids=[file.pk for file in files], by="operator")
    assert (standing(), told("alert.closed")) == ({}, 1)


def test_an_alert_reminds_until_it_is_acknowledged(queue):
    reject(queue())
    standing()
    Alert.objects.update(opened_at=ago(hours=5))
    standing()
    standing()
    assert told("alert.reminder") == 1
    acknowledge(alert=Alert.objects.get(kind="files.failed"), by="operator", note="Fixing the balance")
    remind(every=timedelta())
    assert told("alert.reminder") == 1


def test_a_new_failure_is_told_although_the_earlier_was_acknowledged(queue):
    reject(queue("first.xml"))
    standing()
    Alert.objects.update(opened_at=ago(hours=1))
    acknowledge(alert=Alert.objects.get(kind="files.failed"), by="operator")
    standing()
    assert told("alert.reminder") == 0
    reject(queue("second.xml"))
    standing()
    assert "second.xml" in Event.objects.get(kind="alert.reminder").message
    assert Alert.objects.get(kind="files.failed").acknowledged_at is None


def test_an_overdue_verdict(queue):
    queue()
    OutboundFile.objects.update(status="processing", ticket=None, transmitted_at=ago(hours=23))
    assert standing() == {}
    OutboundFile.objects.update(transmitted_at=ago(hours=25))
    assert list(standing()) == ["files.no_verdict"]


def test_approval_awaited_too_long(queue):
    FileType.objects.filter(name="ACOS010").update(needs_approval=True)
    file = queue()
    assert standing() == {}
    OutboundFile.objects.update(created_at=ago(hours=5))
    assert list(standing()) == ["files.unapproved"]
    perform(APPROVE, ids=[file.pk], by="approver")
    assert standing() == {}


def test_inbound_trouble(account):
    facts = {"account": account, "available_at": timezone.now()}
    InboundFile.objects.create(protocol="1", status="queued", retry_count=2, **facts)
    assert standing() == {}
    InboundFile.objects.update(retry_count=3)
    InboundFile.objects.create(protocol="2", status="gone", **facts)
    Mailbox.objects.filter(pk=mailbox_of(account).pk).update(polled_at=ago(hours=1), error=verbatim("No").dump())
    assert set(standing()) == {"inbound.failing", "inbound.gone", "inbound.unlisted"}


def test_a_delivery_that_keeps_failing():
    endpoint = Endpoint.objects.create(name="ledger", kind="webhook")
    RetryItem.objects.create(item_type="webhook", lane=endpoint.lane, retry_count=3)
    assert standing() == {"delivery.failing": "Deliveries to ledger that keep failing: 1."}
    RetryItem.objects.update(state="done")
    assert standing() == {}


def test_low_disk_space(configure):
    configure({"alerts.free_disk_mib": 2**30})
    assert list(standing()) == ["disk.low"]


def test_a_job_whose_heartbeat_has_stopped():
    Heartbeat.objects.bulk_create(Heartbeat(node="one", job=job.name, beat_at=Now()) for job in JOBS)
    assert watch_jobs(JOBS) == []
    Heartbeat.objects.filter(job="follow").update(beat_at=ago(minutes=2))
    watch_jobs(JOBS)
    assert "these jobs: follow." in Alert.objects.open().get().message


def test_a_second_happening_under_one_alert_is_told_too():
    for words in ("a.xml was refused", "a.xml was refused", "b.xml was refused"):
        open_alert("drop.refused", "", Trouble(verbatim(words)), one_off=True)
    assert list(Event.objects.filter(kind__startswith="alert").order_by("id").values_list("message", flat=True)) == [
        "a.xml was refused",
        "b.xml was refused",
    ]
