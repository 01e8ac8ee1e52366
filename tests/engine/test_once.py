"""Why a file arrives once, whichever way STA behaves where its manual is silent."""

import os

import pytest

from outbound.models import FormerProtocol, OutboundFile
from outbound.requeue import REQUEUE
from outbound.statuses import Cause, Status
from outbound.stop import CANCEL
from staws.accounts import connect
from tests.rig.files import act, reaches, sent, trail, until
from tests.rig.site import wait_until
from tests.rig.workers import Workers

TWO_DAYS = 48 * 3600


def test_a_protocol_whose_reply_was_lost_gets_no_bytes(live, queue):
    live.fail_next("protocol", "lose_reply")
    file = queue()
    with Workers("upload", "deliver"):
        reaches(file, Status.UPLOADED)
    orphan, used = live.ledger()["protocols"]
    assert (orphan["uploads"], used["protocol"]) == (0, file.protocol)


@pytest.mark.parametrize("full_ranges", ["listed", "blank", "absent"])
def test_a_lost_reply_to_the_last_byte_costs_no_attempt_and_no_resend(live, queue, full_ranges):
    live.configure(full_ranges=full_ranges)
    live.fail_next("upload", "lose_reply")
    file = queue()
    with Workers("upload"):
        reaches(file, Status.COMPLETED)
    [entry] = live.ledger()["protocols"]
    assert (entry["uploads"], file.retry_count) == (1, 0)
    assert trail(file) == ["submitted", "uploading", "protocol", "uploaded", "completed"]


@pytest.mark.parametrize(
    ("fault", "options"),
    [
        ("cut", {"keep_cut_part": True, "position_is_query": False}),
        ("html", {"empty_ranges": "absent", "protocol_is_command": True}),
        (400, {"encoding": "ISO-8859-1"}),
        ("stall", {}),
    ],
)
def test_any_error_on_a_put_leads_back_to_the_same_protocol(live, queue, configure, fault, options):
    configure({"sta.timeout_seconds": 0.5} if fault == "stall" else {})
    live.configure(**options)
    live.fail_next("upload", fault)
    file = queue(content=b"every byte of it")
    with Workers("upload", "deliver"):
        reaches(file, Status.UPLOADED)
    assert [each["protocol"] for each in live.ledger()["protocols"]] == [file.protocol]
    assert live.content(file.protocol) == b"every byte of it"


def test_only_the_gaps_are_sent_again(live, queue, small_parts):
    live.fail_next("upload", 503, skip=5)
    file = queue(content=(content := os.urandom(12 * 1024)))
    with Workers("upload"):
        reaches(file, Status.UPLOADED)
    [entry] = sent(live)
    assert (live.content(file.protocol), entry["bytes_received"], file.retry_count) == (content, len(content), 0)


def finish_behind_our_back(file):
    """What a frozen worker does when it thaws."""
    connect(file.account).upload(file.protocol, [file.path.read_bytes()], size=file.file_size)


@pytest.mark.parametrize("finished_put", [200, 400, 403, 409, 410])
def test_a_put_that_finds_the_protocol_finished_is_no_failure(live, stranded, finished_put):
    live.configure(finished_put=finished_put, verdict_seconds=60)
    act(REQUEUE, stranded)
    live.fail_next("upload", "stall")
    live.options.stall_seconds = 0.5
    with Workers("upload"):
        wait_until(lambda: live.ledger()["faults"].get("stall"))
        finish_behind_our_back(stranded)
        reaches(stranded, Status.UPLOADED)
    assert (len(live.ledger()["protocols"]), stranded.retry_count) == (1, 0)


@pytest.mark.parametrize(
    "options",
    [
        {"cancelled_position": "refused", "expiry_delay_seconds": 0},
        {"cancelled_position": "finished", "history_repeats": "Historico"},
        {"cancelled_position": "unchanged", "cancelled_put": 400},
        {"cancelled_position": "unchanged", "cancelled_put": 410},
    ],
)
def test_an_expired_protocol_is_replaced_and_stays_searchable(live, stranded, options):
    expired = stranded.protocol
    live.configure(**options)
    live.advance(TWO_DAYS + 1)
    act(REQUEUE, stranded)
    with Workers("upload"):
        reaches(stranded, Status.UPLOADED)
    assert [each["protocol"] for each in sent(live)] == [stranded.protocol] != [expired]
    assert FormerProtocol.objects.get().protocol == expired
    assert trail(stranded).count("uploaded") == 1


def test_a_protocol_past_48_hours_is_kept_until_sta_cancels_it(live, queue):
    live.options.expiry_delay_seconds = 3600
    live.fail_next("upload", 503)
    file = queue()
    with Workers("upload"):
        protocol = reaches(file, Status.RETRYING).protocol
        live.advance(TWO_DAYS + 1)
        act(REQUEUE, file)
        assert reaches(file, Status.UPLOADED).protocol == protocol


def test_a_protocol_that_a_person_cancelled_needs_an_operator(live, stranded):
    live.withdraw(stranded.protocol)
    with Workers("upload", "follow"):
        assert reaches(stranded, Status.FAILED).cause == Cause.CANCELLED_AT_STA
        assert len(live.ledger()["protocols"]) == 1
        act(REQUEUE, stranded)
        reaches(stranded, Status.COMPLETED)
    assert len(sent(live)) == 1


def test_a_cancellation_after_every_byte_is_never_taken_for_expiry(live, queue):
    live.options.verdict_seconds = 10 * TWO_DAYS
    file = queue()
    with Workers("upload", "follow"):
        reaches(file, Status.UPLOADED)
        live.advance(TWO_DAYS + 1)
        live.withdraw(file.protocol)
        assert reaches(file, Status.FAILED).cause == Cause.CANCELLED_AT_STA
    assert len(live.ledger()["protocols"]) == 1


def test_stas_word_wins_over_a_cancellation(live, stranded, alerts):
    act(CANCEL, stranded)
    with Workers("follow"):
        reaches(stranded, Status.CANCELLED)
        assert OutboundFile.objects.live().get() == stranded
        finish_behind_our_back(stranded)
        reaches(stranded, Status.COMPLETED)
    assert alerts() == ["file.surprise"]


def test_a_file_that_sta_keeps_calling_incomplete_runs_out_of_attempts(live, queue, backdate):
    live.options.verdict_seconds = 600
    file = queue()
    with Workers("upload", "follow", "deliver"):
        live.set_state(reaches(file, Status.UPLOADED).protocol, 5)
        for failures in range(3):
            until(file, lambda file, failures=failures: (file.status, file.retry_count) == (Status.UPLOADED, failures))
            backdate(file, column="updated_at")
        reaches(file, Status.FAILED)
    assert (file.cause, file.retry_count, len(live.ledger()["protocols"])) == (Cause.ATTEMPTS, 3, 1)
