from datetime import date, time

import pytest
from django.utils import timezone

from backoffice.models import Event
from backoffice.phrases import Refusal
from deadlines.days import Calendar, national_holidays
from deadlines.models import SpecialDay
from deadlines.plan import plan_ahead
from deadlines.rules import change_deadline, end_deadline, set_day
from deadlines.waivers import waive
from staws.accounts import add_account


def due(deadline, period, column="due_at"):
    return f"{timezone.localtime(getattr(deadline.occurrences.get(period=period), column)):%F %R}"


def test_the_holidays_are_those_of_the_banks():
    assert [f"{day:%m-%d}" for day in national_holidays(2027)] == [
        *("01-01", "02-08", "02-09", "03-26", "04-21", "05-01", "05-27"),
        *("09-07", "10-12", "11-02", "11-15", "11-20", "12-25"),
    ]
    assert all(Calendar({}).is_business(date(2027, *day)) for day in [(2, 10), (10, 28), (12, 24), (12, 31)])


@pytest.mark.parametrize(
    ("changes", "period", "expected"),
    [
        ({"number": 8, "shift": "later"}, "2027-01", "2027-02-10"),  # Carnival
        ({"number": 9, "shift": "earlier"}, "2027-01", "2027-02-05"),
        ({"number": 9, "shift": "stays"}, "2027-01", "2027-02-09"),
        ({"number": 31, "shift": "stays"}, "2027-01", "2027-02-28"),
        ({"number": 31, "shift": "later"}, "2027-01", "2027-03-01"),  # into the next month, for the same period
        ({"number": 1, "shift": "earlier"}, "2027-04", "2027-04-30"),  # and into the one before
        ({"number": 1, "shift": "earlier", "lag": 0}, "2028-01", "2027-12-31"),
        ({"schedule": "business_day", "number": 6}, "2027-01", "2027-02-10"),
        ({"schedule": "business_day", "number": 23}, "2027-01", "2027-02-26"),
        ({"schedule": "last_business_day", "lag": 2}, "2027-08", "2027-10-29"),
        ({"schedule": "daily"}, "2027-02-05", "2027-02-10"),
        ({"schedule": "daily", "lag": 2}, "2027-01-29", "2027-02-02"),
    ],
)
def test_a_period_falls_due(owe, changes, period, expected):
    assert due(owe(**changes), period) == f"{expected} 18:00"


def test_only_chosen_months_fall_due_and_none_before_the_start(owe):
    periods = owe(months=[1, 4, 7, 10]).occurrences.order_by("due_at").values_list("period", flat=True)
    assert list(periods) == ["2027-03", "2027-06", "2027-09", "2027-12"]


def test_a_warning_skips_the_weekend_and_carnival(owe):
    assert due(owe(number=10, time=time(9), warn_hours=12), "2027-01", "warn_at") == "2027-02-05 21:00"


def test_the_last_evening_of_a_month_is_not_yet_the_next_month(owe, clock, state, command):
    deadline = owe(number=31, shift="stays", lag=0, time=time(23))
    clock("2027-01-31 22:30")  # February in UTC
    assert "31/01/2027 23:00:00  not_submitted (at risk)" in command("deadlines")
    assert "2027-02" not in command("deadlines")
    clock("2027-01-31 23:01")
    assert state(deadline) == "missed"


def test_years_without_workers_hide_no_occurrence(monthly, clock, command):
    clock("2029-03-20")
    assert command("deadlines").count("missed") == 26


def test_no_change_of_rule_or_holiday_rewrites_what_fell_due(monthly, rule, clock, state):
    waive(occurrence=monthly.occurrences.get(period="2027-03"), by="admin", reason="No activity")
    clock("2027-02-05 19:00")
    set_day(day=date(2027, 2, 5), business=False, by="admin", reason="Strike")
    change_deadline(deadline=monthly, rule=rule(number=25), by="admin", reason="New circular")
    assert (due(monthly, "2027-01"), state(monthly)) == ("2027-02-05 18:00", "missed")
    assert due(monthly, "2027-02") == "2027-03-25 18:00"
    assert (due(monthly, "2027-03"), state(monthly, "2027-03")) == ("2027-04-26 18:00", "waived")
    assert Event.objects.get(kind="deadline.changed").data["before"]["number"] == 5
    assert Event.objects.filter(kind="deadline.moved", reason="New circular").exists()


def test_a_period_whose_new_date_has_passed_is_missed_and_not_forgotten(monthly, rule, state):
    change_deadline(deadline=monthly, rule=rule(lag=0), by="admin")
    assert (due(monthly, "2027-01"), state(monthly)) == ("2027-01-05 18:00", "missed")


def test_a_longer_lag_loses_no_period(monthly, rule, clock):
    change_deadline(deadline=monthly, rule=rule(lag=3), by="admin")
    clock("2027-09-01")
    plan_ahead()
    periods = set(monthly.occurrences.values_list("period", flat=True))
    assert periods >= {f"{2027 + month // 12}-{month % 12 + 1:02}" for month in range(18)}


def test_an_operator_adds_and_removes_holidays(owe):
    deadline = owe(number=8)
    set_day(day=date(2027, 2, 10), business=False, by="admin", reason="Local holiday")
    assert due(deadline, "2027-01") == "2027-02-11 18:00"
    set_day(day=date(2027, 2, 9), business=True, by="admin", reason="Banks open")
    assert due(deadline, "2027-01") == "2027-02-09 18:00"
    set_day(day=date(2027, 2, 9), business=False, by="admin", reason="They did not")
    assert SpecialDay.objects.get().day == date(2027, 2, 10)
    assert Event.objects.filter(kind="deadline.day_set").count() == 3


def test_an_ended_deadline_keeps_what_it_missed(monthly, clock, alerts):
    clock("2027-02-20")
    end_deadline(deadline=monthly, by="admin", reason="Document withdrawn")
    clock("2027-06-20")
    assert alerts() == ["missed"]
    assert monthly.occurrences.count() == 1


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"number": 32}, "from 1 to 31"),
        ({"schedule": "business_day", "number": None}, "from 1 to 23"),
        ({"shift": ""}, "which way"),
        ({"lag": -1}, "from 0 to 12"),
        ({"warn_hours": 0}, "from 1 to 720"),
        ({"starts_on": date(2020, 1, 1)}, "must start from 19/01/2026"),
    ],
)
def test_a_bad_rule_is_refused(owe, changes, words):
    with pytest.raises(Refusal, match=words):
        owe(**changes)


def test_one_file_cannot_meet_two_deadlines(owe, rule):
    branch = add_account(name="branch", user="123450002.other", password="secret", by="admin")
    first = owe(months=[2])
    with pytest.raises(Refusal, match="covers these periods"):
        owe(account=branch, months=[3], lag=2)
    owe(account=branch, months=[3])
    with pytest.raises(Refusal, match="daily and monthly"):
        change_deadline(deadline=first, rule=rule(schedule="daily"), by="admin")
