"""Pause and cancel, at each moment of a file's life."""

import os

import pytest

from backoffice.models import Event
from outbound.models import OutboundFile
from outbound.requeue import REQUEUE
from outbound.statuses import Status
from outbound.stop import CANCEL, PAUSE
from retries.models import RetryItem, State
from staws.accounts import pause
from tests.rig.files import act, reaches, sent, trail, until
from tests.rig.site import wait_until
from tests.rig.workers import Workers

both = pytest.mark.parametrize(("operation", "status"), [(PAUSE, Status.PAUSED), (CANCEL, Status.CANCELLED)])


def stalled_at(sim, call):
    sim.options.stall_seconds = 1
    sim.fail_next(call, "stall")
    return lambda: sim.ledger()["faults"].get("stall")


@both
def test_a_waiting_file_stops_at_once(queue, operation, status):
    act(operation, file := queue(), reason="wrong month")
    assert (file.status, file.ticket) == (status, None)
    assert Event.objects.filter(kind=f"file.{status}", by="operator", reason="wrong month").exists()


def test_a_file_stopped_while_its_protocol_is_asked_for_gets_no_byte(live, queue):
    stalled, file = stalled_at(live, "protocol"), queue()
    with Workers("upload"):
        wait_until(stalled)
        act(CANCEL, file)
    assert (reaches(file, Status.CANCELLED).protocol, live.ledger()["requests"]["upload"]) == ("", 0)


@both
def test_a_large_file_stops_between_parts_and_resumes_on_its_protocol(live, queue, small_parts, operation, status):
    live.options.latency = 0.1
    file = queue(content=(content := os.urandom(100 * 1024)))
    with Workers("upload", "follow"):
        until(file, lambda file: file.bytes_sent)
        assert "once STA confirms" in act(operation, file)
        assert 0 < reaches(file, status).bytes_sent < len(content)
        live.options.latency = 0
        act(REQUEUE, file)
        reaches(file, Status.COMPLETED)
    [entry] = live.ledger()["protocols"]
    assert (entry["bytes_received"], live.content(file.protocol)) == (len(content), content)


def test_pausing_a_type_stops_its_large_file_between_parts(live, queue, small_parts, policy):
    live.options.latency = 0.1
    file = queue(content=os.urandom(100 * 1024))
    with Workers("upload"):
        until(file, lambda file: file.bytes_sent)
        pause(target=policy(), by="operator", reason="under review")
        assert reaches(file, Status.PENDING).bytes_sent < file.file_size


def test_a_stop_during_the_last_part_is_reported_as_too_late(live, queue, alerts):
    stalled, file = stalled_at(live, "upload"), queue()
    with Workers("upload", "follow"):
        wait_until(stalled)
        assert "once STA confirms" in act(CANCEL, file)
        reaches(file, Status.COMPLETED)
    assert "cancelled" not in trail(file)
    assert alerts() == ["file.surprise"]
    assert "STA has every byte already" in act(CANCEL, file)


def test_a_stop_is_only_a_request_while_sta_cannot_be_asked(live, stranded):
    live.options.outage = True
    act(CANCEL, stranded, reason="wrong month")
    assert RetryItem.objects.get().state == State.DONE
    with Workers("upload", "follow"):
        wait_until(lambda: Event.objects.filter(kind="account.waiting").exists())
        assert reaches(stranded, Status.PENDING).stop_request == Status.CANCELLED
        live.options.outage = False
        reaches(stranded, Status.CANCELLED)
    assert Event.objects.filter(kind="file.cancelled", by="operator", reason="wrong month").exists()
    assert not sent(live)


def test_a_file_whose_protocol_sta_disowns_can_still_be_stopped(live, stranded, queue):
    OutboundFile.objects.update(protocol="42")
    act(PAUSE, stranded)
    with Workers("upload", "follow"):
        reaches(queue(), Status.UPLOADED)
    assert reaches(stranded, Status.PAUSED).follow_at


def test_requeue_goes_through_the_duplicate_check(queue):
    act(CANCEL, first := queue(content=b"same"))
    queue(content=b"same")
    assert "the same content is in another record" in act(REQUEUE, first)
    assert first.status == Status.CANCELLED
