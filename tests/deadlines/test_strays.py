import pytest

from deadlines.assign import reassign
from deadlines.strays import suggest_period
from deadlines.summary import daily_lines
from deadlines.watch import watch_deadlines


def period_of(file):
    watch_deadlines()
    file.refresh_from_db()
    return file.period


@pytest.mark.parametrize("period", ["", "2027-01-31", "2026-01"])
def test_a_file_that_names_no_owed_period_counts_for_nothing(monthly, queue, sta, clock, state, alerts, period):
    clock("2027-02-02")
    file = sta(queue(period=period))
    assert (state(monthly), alerts()) == ("not_submitted", ["no_period"])
    reassign(file=file, period="2027-01", by="operator", reason="It is January's")
    assert (state(monthly), alerts()) == ("accepted", [])


def test_a_rule_can_go_by_submission_date(owe, queue, sta, clock, state, alerts):
    deadline = owe(by_submission=True)
    clock("2027-02-02")
    sta(queue())
    assert (alerts(), state(deadline)) == ([], "accepted")
    clock("2027-02-10")
    assert period_of(queue()) == "2027-01"  # February has yet to end
    clock("2027-03-02")
    assert period_of(queue()) == "2027-02"


def test_by_submission_date_a_late_file_does_not_meet_the_next_period(owe, queue, sta, clock, state):
    deadline = owe(by_submission=True)
    clock("2027-03-02")
    assert period_of(sta(queue())) == "2027-01"
    assert state(deadline, "2027-02") == "not_submitted"


def test_by_submission_date_a_correction_keeps_its_originals_period(owe, queue, sta, clock):
    owe(by_submission=True, schedule="daily", lag=0)
    original = sta(queue(), 65)
    sta(queue(period="2027-01-20"))
    clock("2027-01-21 09:00")
    assert period_of(queue(corrects=original)) == "2027-01-20"


def test_the_suggestion_is_the_last_period_while_that_is_owed(monthly, account, queue, sta, clock):
    clock("2027-03-02")
    assert suggest_period(account, "ACOS010") == "2027-01"
    sta(queue(period="2027-01"))
    assert suggest_period(account, "ACOS010") == "2027-02"
    assert suggest_period(account, "ACOS016") == ""


def test_the_daily_summary_says_when_nothing_is_watched_and_what_is_wrong(owe, queue, clock):
    assert [str(line) for line in daily_lines()] == ["No deadline is set up, so none is being watched."]
    owe()
    assert [str(line) for line in daily_lines()] == ["No deadline is missed or at risk."]
    clock("2027-03-01")
    queue()
    missed, stray, coming = map(str, daily_lines())
    assert missed.startswith("Balancete, 2027-01 missed its deadline of 05/02/2027 18:00.")
    assert stray.startswith("1 of the ACOS010 files named no period")
    assert coming.startswith("Coming: Balancete, 2027-02, due by 05/03/2027 18:00.")
