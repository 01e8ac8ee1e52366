from datetime import timedelta

import pytest
from django.utils import timezone

from backoffice.alerts import acknowledge
from backoffice.models import Alert
from outbound.follow import follow_now, interval
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.requeue import REQUEUE, RESEND_REJECTED
from outbound.statuses import Cause, Status
from outbound.submit import Submission, submit
from staws.accounts import connect
from tests.rig.files import act, reaches, sent, until
from tests.rig.site import wait_until
from tests.rig.workers import Workers

STATES = {
    15: (Status.UPLOADED, ""),
    **dict.fromkeys([20, 25, 30, 98], (Status.PROCESSING, "")),
    **dict.fromkeys([35, 97], (Status.COMPLETED, "")),
    45: (Status.FAILED, Cause.CANCELLED_AT_STA),
    55: (Status.FAILED, Cause.INCONSISTENT),
    65: (Status.FAILED, Cause.REJECTED),
}


def upload(files):
    with Workers("upload"):
        return [reaches(file, Status.UPLOADED) for file in files]


@pytest.mark.parametrize(
    "options", [{}, {"history_repeats": "Historico", "reverse_elements": True, "encoding": "ISO-8859-1"}]
)
def test_each_state_gives_its_status_in_stas_own_words(live, queue, options):
    live.configure(verdict_seconds=600, **options)
    files = dict(zip(STATES, upload([queue() for _ in STATES]), strict=True))
    for code, file in files.items():
        live.set_state(file.protocol, code, "razão")
    with Workers("follow"):
        for file in files.values():
            until(file, lambda file: file.sta_state)
    assert {code: (file.status, file.cause) for code, file in files.items()} == STATES
    assert "razão" in files[65].last_error
    assert [code for code, file in files.items() if file.follow_at] == [15, 20, 25, 30, 98]


def test_a_verdict_in_the_history_counts_while_the_state_lags(live, queue):
    live.configure(state_lag_seconds=600, skip_states=True)
    file = queue()
    with Workers("upload", "follow"):
        assert reaches(file, Status.COMPLETED).sta_code == 35


def test_a_type_may_end_at_its_own_final_state_and_a_later_verdict_still_wins(live, queue, policy, alerts):
    live.options.stuck_types = {"ACOS010", "ACOS016"}
    policy(final_state=20)
    ends, waits = queue(), queue(file_type="ACOS016")
    with Workers("upload", "follow"):
        reaches(ends, Status.COMPLETED)
        reaches(waits, Status.PROCESSING)
        live.set_state(ends.protocol, 65)
        follow_now([ends.protocol])
        reaches(ends, Status.FAILED)
    assert alerts() == ["file.surprise"]


@pytest.mark.parametrize("state", [55, 45])
def test_a_wrong_hash_fails_the_file_and_is_not_sent_again(live, stranded, state):
    live.options.wrong_hash_state = state
    connect(stranded.account).upload(stranded.protocol, [b"STRANDED"], size=stranded.file_size)
    with Workers("upload", "follow"):
        assert "hash" in reaches(stranded, Status.FAILED).last_error
    assert len(live.ledger()["protocols"]) == 1


def test_a_rejected_file_is_resent_only_by_its_own_action(live, queue):
    file = queue("reject.xml")
    with Workers("upload", "follow"):
        reaches(file, Status.FAILED)
        assert "needs a corrected file" in act(REQUEUE, file)
        act(RESEND_REJECTED, file)
        wait_until(lambda: len(sent(live)) == 2)


def test_one_foreign_protocol_does_not_stop_the_other_99(live, account, alerts):
    live.add_user("999990001.other", "password")
    sources = [Source("file.xml", [b"%d" % number]) for number in range(100)]
    files = [each.file for each in submit(sources, Submission(account=account, file_type="ACOS010", by="submitter"))]
    for file, user in zip(files, ["999990001.other", *[account.user] * 99], strict=True):
        protocol = live.file_by_hand(user, file.path.read_bytes(), file_type="ACOS010", name="file.xml")
        columns = {"protocol": protocol, "protocol_open": True, "follow_at": file.created_at, "ticket": None}
        OutboundFile.objects.filter(pk=file.pk).update(status=Status.UPLOADED, **columns)
    with Workers("follow"):
        wait_until(lambda: OutboundFile.objects.filter(status=Status.COMPLETED).count() == 99)
    assert alerts() == ["file.unknown_protocol"]
    assert live.ledger()["requests"]["query"] <= 6


def test_a_file_is_asked_about_less_often_as_it_ages(db):
    ages = [timedelta(0), timedelta(minutes=1), timedelta(minutes=10), timedelta(days=30)]
    assert [interval(age) for age in ages] == [1, 8, 128, 600]


def test_the_alert_on_a_disowned_protocol_stays_closed_once_acknowledged(live, queue, alerts):
    columns = {"protocol": "42", "protocol_open": True, "follow_at": timezone.now(), "ticket": None}
    OutboundFile.objects.filter(pk=queue().pk).update(status=Status.PROCESSING, **columns)
    with Workers("follow"):
        wait_until(alerts)
        acknowledge(alert=Alert.objects.get(), by="operator")
        asked = live.ledger()["requests"]["query"]
        wait_until(lambda: live.ledger()["requests"]["query"] >= asked + 2)
    assert alerts() == []
