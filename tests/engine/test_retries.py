import os

import pytest
from django.db.models.functions import Now
from hypothesis import given
from hypothesis import strategies as st

from backoffice.leases import from_now, recover
from backoffice.phrases import MAX_TEXT, verbatim
from outbound.models import OutboundFile
from outbound.retry import attempt_failed
from outbound.statuses import Cause, Status
from retries.backoff import backoff
from retries.models import RetryItem, State
from retries.operations import DISCARD, RETRY_NOW
from tests.rig.files import act, reaches, sent, trail, until
from tests.rig.workers import Workers


@given(st.integers(1, 10_000), st.floats(0.01, 3600), st.floats(0, 1))
def test_backoff_grows_up_to_its_cap(attempt, first, jitter):
    this, following = (backoff(n, first=first, longest=7200, jitter=jitter) for n in (attempt, attempt + 1))
    assert first * 0.79 < this <= following <= 7200


def test_a_refusal_fails_the_file_at_once_in_stas_words(live, queue):
    live.configure(unknown_types={"AXYZ001"}, refused_types={"ACOS016"}, max_file_size=100)
    refused = {
        "IdentificadorDocumento": queue(file_type="AXYZ001"),
        "não autorizado": queue(file_type="ACOS016"),
        "maior que o permitido": queue(content=os.urandom(101)),
    }
    behind = queue()
    with Workers("upload"):
        reaches(behind, Status.UPLOADED)
        for words, file in refused.items():
            assert words in reaches(file, Status.FAILED).last_error
            assert (file.cause, file.retry_count) == (Cause.REFUSED, 0)


def test_an_exhausted_file_stays_visible_and_can_be_retried(live, queue):
    live.fail_next("upload", 500, times=3)
    file, behind = queue(), queue()
    with Workers("upload", "deliver"):
        assert reaches(file, Status.FAILED).cause == Cause.ATTEMPTS
        item = RetryItem.objects.get()
        assert (item.state, item.retry_count, item.attempts.count()) == (State.EXHAUSTED, 3, 3)
        reaches(behind, Status.UPLOADED)
        act(RETRY_NOW, item)
        reaches(file, Status.UPLOADED)
    assert item.state == State.DONE
    assert [each["protocol"] for each in sent(live)] == [behind.protocol, file.protocol]


def test_retry_now_only_returns_the_file_to_its_line(live, stranded):
    act(RETRY_NOW, RetryItem.objects.get())
    assert reaches(stranded, Status.PENDING).retry_count == 1
    assert not sent(live)


def test_discarding_a_retry_fails_the_file(stranded):
    act(DISCARD, item := RetryItem.objects.get())
    assert (item.state, reaches(stranded, Status.FAILED).cause) == (State.DISCARDED, Cause.DISCARDED)


def test_attempts_that_make_progress_are_free(live, queue, small_parts):
    for _ in range(5):
        live.fail_next("upload", 503, skip=3)
    file = queue(content=os.urandom(24 * 1024))
    with Workers("upload", "deliver"):
        reaches(file, Status.UPLOADED)
    assert (live.ledger()["faults"], file.retry_count) == ({"503": 5}, 0)


def test_damaged_content_fails_the_file_before_any_protocol(live, queue):
    changed, missing, sound = queue(), queue(), queue()
    changed.path.write_bytes(changed.path.read_bytes() + b"!")
    missing.path.unlink()
    with Workers("upload"):
        reaches(sound, Status.UPLOADED)
    assert "no longer matches" in reaches(changed, Status.FAILED).last_error
    assert "missing" in reaches(missing, Status.FAILED).last_error
    assert live.ledger()["requests"]["protocol"] == 1


def crash(*files):
    """Leave the rows as a killed worker does."""
    rows = OutboundFile.objects.filter(pk__in=[file.pk for file in files])
    rows.update(status=Status.UPLOADING, lease_token="dead", lease_expires_at=from_now(-1), updated_at=Now())


def test_a_row_recovered_from_a_crash_runs_only_alone(live, queue, policy):
    policy(ordered=False)
    suspect = queue()
    crash(suspect)
    with Workers("upload", "deliver"):
        until(suspect, lambda file: file.suspect and file.status == Status.PENDING)
        reaches(queue(), Status.UPLOADED)
        assert "uploading" not in trail(suspect)
    with Workers("quarantine"):
        assert reaches(suspect, Status.UPLOADED).retry_count == 1


def test_a_row_that_always_crashes_its_worker_runs_out_of_attempts(queue):
    file = queue()
    for _ in range(3):
        crash(file)
        recover(OutboundFile.objects.all(), lambda row, why: attempt_failed(row, why, crashed=True))
    assert reaches(file, Status.FAILED).cause == Cause.ATTEMPTS


def test_a_row_that_cannot_be_recovered_holds_up_no_other(queue, caplog):
    bad, good = queue(), queue()
    crash(bad, good)
    OutboundFile.objects.filter(pk=bad.pk).update(status=Status.PAUSED)
    recover(OutboundFile.objects.all(), attempt_failed)
    assert reaches(good, Status.RETRYING)
    assert bad.pk in caplog.text
    caplog.clear()


def test_error_text_is_bounded_and_survives_nul(queue):
    crash(file := queue())
    file.refresh_from_db()
    attempt_failed(file, verbatim("before\0after" * 10_000))
    assert RetryItem.objects.get().last_error.startswith("before\ufffdafter")
    assert len(reaches(file, Status.RETRYING).last_error) == MAX_TEXT


@pytest.mark.parametrize("due", [True, False])
def test_a_node_leaves_other_types_untouched(live, queue, settings, due):
    other = queue()
    crash(other)
    if due:
        recover(OutboundFile.objects.all(), attempt_failed)
        RetryItem.objects.update(next_retry_at=from_now(-1))
    waiting = queue(file_type="ASCR340")
    before = trail(other)
    settings.STA_FILE_TYPES = ["4016"]
    with Workers("upload", "deliver", "follow"):
        reaches(queue(file_type="ACOS016"), Status.COMPLETED)
    assert (trail(other), trail(waiting)) == (before, ["submitted"])
