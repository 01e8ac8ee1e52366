import pytest
from django.contrib.auth.models import Permission
from django.core.management import CommandError

from backoffice.admin.pages import url_of
from deadlines.models import Deadline, Occurrence, SpecialDay
from outbound.models import OutboundFile

PREVIEW = {"preview": ""}
CALENDAR = "/admin/deadlines/occurrence/"
FORM = {"name": "<b>DLO</b>", "file_type": " 2061", "schedule": "day", "number": 8, "shift": "later", "lag": 1}
FORM |= {"time": "18h", "warn_hours": 24}


def test_the_form_previews_before_it_saves(admin_client, account):
    address, form = url_of(Deadline, "add"), FORM | {"account": account.pk}
    assert "Wed 10/02/2027 18:00" in admin_client.post(address, form | PREVIEW).text
    assert "which way" in admin_client.post(address, form | {"shift": ""}).text
    assert not Deadline.objects.exists()
    page = admin_client.post(address, form, follow=True).text
    assert "10/02/2027 18:00" in page
    assert "<b>" not in page
    deadline = Deadline.objects.get(file_type="ALIM261")
    assert "Thu 11/02/2027 18:00" in admin_client.post(url_of(deadline, "rule"), FORM | PREVIEW | {"number": 11}).text
    assert Deadline.objects.get().number == 8
    admin_client.post(url_of(deadline, "rule"), FORM | {"number": 12, "reason": "New circular"})
    assert Deadline.objects.get().number == 12
    admin_client.post(url_of(deadline, "end"), {"reason": "Withdrawn"})
    assert "Ended" in admin_client.get(url_of(Deadline, "changelist")).text


def test_the_calendar_and_the_dashboard_keep_an_old_miss_in_sight(admin_client, monthly, clock, admin_user):
    clock("2027-04-01")
    admin_client.force_login(admin_user)
    missed = url_of(monthly.occurrences.get(period="2027-01"))
    assert missed in admin_client.get(CALENDAR).text
    assert missed in admin_client.get("/admin/").text
    assert missed not in admin_client.get(CALENDAR, {"type": "4016"}).text
    assert "Carnaval" in admin_client.get(CALENDAR, {"month": "02/2027"}).text


@pytest.mark.parametrize(("key", "value"), [("month", "13/2027"), ("month", "2031-01"), ("state", "green")])
def test_a_bad_filter_is_refused(admin_client, monthly, command, key, value):
    assert admin_client.get(CALENDAR, {key: value}).status_code == 400
    with pytest.raises(CommandError):
        command("deadlines", f"--{key}", value)


def test_a_filter_of_no_state_lists_nothing(admin_client, monthly):
    assert admin_client.get(CALENDAR, {"month": "02/2027"}).context["due"]
    assert not admin_client.get(CALENDAR, {"month": "02/2027", "state": ","}).context["due"]


def test_a_flagged_file_is_reassigned_and_then_linked(admin_client, monthly, queue, clock, account):
    clock("2027-02-01")
    file, occurrence = queue(), monthly.occurrences.get(period="2027-01")
    advice = admin_client.get(url_of(OutboundFile, "advise"), {"file_type": "4010", "account": account.pk})
    assert advice.json()["period"] == "2027-01"
    assert url_of(file) in admin_client.get(url_of(monthly)).text
    admin_client.post(url_of(file, "reassign"), {"period": "01/2027", "reason": "January's"})
    assert url_of(file) not in admin_client.get(url_of(monthly)).text
    assert url_of(file) in admin_client.get(url_of(occurrence)).text
    assert url_of(occurrence) in admin_client.get(url_of(file)).text


def test_a_mistyped_protocol_leaves_no_record(admin_client, monthly):
    page = admin_client.post(url_of(monthly.occurrences.first(), "protocol"), {"protocols": "1.474, 14x"})
    assert "“14x” is not a protocol number." in page.text
    assert not OutboundFile.objects.exists()


def test_a_waiver_and_a_holiday_show_their_reasons(admin_client, monthly):
    waived = admin_client.post(url_of(monthly.occurrences.first(), "waive"), {"reason": "No activity"}, follow=True)
    assert "Waived: No activity" in waived.text
    day = {"day": "25/01/2027", "business": "no", "reason": "City holiday"}
    assert "City holiday" in admin_client.post(url_of(SpecialDay, "set"), day, follow=True).text


def test_a_viewer_changes_nothing(client, django_user_model, monthly, queue):
    viewer = django_user_model.objects.create_user("viewer", is_staff=True)
    viewer.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    client.force_login(viewer)
    occurrence = Occurrence.objects.first()
    assert client.get(url_of(occurrence)).status_code == 200
    changes = [(Deadline, "add"), (monthly, "rule"), (monthly, "end"), (SpecialDay, "set"), (queue(), "reassign")]
    changes += [(occurrence, page) for page in ("waive", "reinstate", "protocol")]
    assert {client.post(url_of(*change), {"reason": "x"}).status_code for change in changes} == {403}


def test_sending_from_an_occurrence_names_its_period_and_not_the_suggested_one(admin_client, owe, clock, admin_user):
    deadline = owe()
    clock("2027-04-01")
    admin_client.force_login(admin_user)
    send = admin_client.get(url_of(deadline.occurrences.get(period="2027-01"))).context["buttons"][0]
    form = admin_client.get(send.url).context["form"]
    assert [form[name].value() for name in ("file_type", "period")] == ["ACOS010", "2027-01"]


def test_a_stale_form_does_not_undo_a_colleagues_change_of_rule(admin_client, monthly):
    address = url_of(monthly, "rule")
    form = FORM | {"reason": "New circular", "version": admin_client.get(address).context["version"]}
    assert admin_client.post(address, form | PREVIEW).context["version"] == form["version"]
    admin_client.post(address, form | {"number": 3})
    assert "Someone changed this" in admin_client.post(address, form, follow=True).text
    assert Deadline.objects.get().number == 3
