import json

import pytest

from backoffice.models import Alert
from backoffice.phrases import Refusal
from deadlines.assign import enter_protocols
from outbound import verdicts
from sta_connector.demo.deadlines import add_deadlines, outcomes
from staws import budget
from tests.rig.files import until
from tests.rig.site import USER, wait_until
from tests.rig.workers import Workers


@pytest.fixture
def live(live, monkeypatch):
    monkeypatch.setattr(verdicts, "FIRST_QUERY_SECONDS", 0)
    monkeypatch.setattr(budget, "pace", lambda purpose: 0.1)
    live.configure(password_days=1000)
    live.add_user(USER, live.password_of(USER))
    return live


def test_a_protocol_filed_by_hand_counts_only_as_sta_describes_it(live, monthly, clock, state):
    def by_hand(user=USER, file_type="ACOS010", name="balancete.xml"):
        return live.file_by_hand(user, b"content", file_type=file_type, name=name)

    def enter(period, protocols):
        return enter_protocols(occurrence=monthly.occurrences.get(period=period), protocols=protocols, by="operator")

    clock("2027-02-05 17:00")
    good, too_early = f"{by_hand()}, {by_hand()}", by_hand()
    clock("2027-03-05 17:00")
    wrong = [by_hand(user="999990001.other"), by_hand(file_type="ACOS016"), "1.474"]
    rejected = by_hand(name="reject.xml")
    files = [*enter("2027-01", good), *enter("2027-02", rejected), *enter("2027-03", too_early)]
    files += [file for protocol in wrong for file in enter("2027-03", protocol)]
    assert state(monthly) == "missed"
    with Workers("follow"):
        for file in files:
            until(file, lambda file: not file.attached_protocol and not file.protocol_open)
    assert [state(monthly, f"2027-0{month}") for month in (1, 2, 3)] == ["accepted", "rejected", "not_submitted"]
    assert Alert.objects.open().filter(kind="file.by_hand").count() == len(wrong)
    with pytest.raises(Refusal, match="holds protocol"):
        enter("2027-02", good)


@pytest.mark.once
@pytest.mark.parametrize("now", ["2027-05-01 00:00:30", "2027-02-28 23:50"])
def test_the_demo_shows_each_state_on_any_day(live, account, clock, command, now):
    clock(now)
    add_deadlines(account, live, "demo")
    with Workers("upload", "follow"):
        wait_until(lambda: all(done for _, done in outcomes()), what=lambda: list(outcomes()))
    listed = json.loads(command("deadlines", "--json", "--month", now[:7]))
    assert {row["state"] for row in listed} == {"accepted", "late", "missed", "not_submitted", "rejected", "waived"}
    assert [row["file_type"] for row in json.loads(command("deadlines", "--json", "--state", "Missed"))] == ["ASCR344"]
