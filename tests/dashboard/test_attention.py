from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.utils import timezone

from backoffice.admin.pages import Notice
from backoffice.alerts import Trouble, acknowledge, open_alert
from backoffice.leases import from_now
from backoffice.models import Alert, Heartbeat
from backoffice.phrases import verbatim
from inbound.models import Mailbox
from outbound.models import OutboundFile
from sta_connector.jobs import JOBS
from sta_connector.watch import files as watch
from sta_connector.watch.machine import watch_jobs
from staws.health import halt, out_of_reach
from staws.models import Account, FileType

ALL_CLEAR = "Nothing needs attention."
pytestmark = pytest.mark.usefixtures("viewer", "beating", "account")


@pytest.fixture
def concerns(client):
    def by_title():
        page = client.get("/admin/")
        assert (ALL_CLEAR in page.text) == (not page.context["concerns"])
        return {concern.title: concern for concern in page.context["concerns"]}

    return by_title


@pytest.fixture
def listed(client):
    """The ids in the list that a link opens."""
    return lambda link: {row.pk for row in client.get(link.url).context["page"].rows}


def ids(*groups):
    return {row.pk for group in groups for row in group}


def test_finished_dismissed_and_moving_files_need_nobody(concerns, files, inbound):
    for status in ("completed", "cancelled", "pending", "retrying", "processing"):
        files(1, status)
    files(1, "failed", cause="refused", dismissed=True)
    inbound(dismissed=True)
    inbound(status="received", retry_count=2)
    assert concerns() == {}


def test_each_group_of_failures_opens_exactly_its_files(concerns, files, listed):
    cos, scr = files(3, "failed", cause="attempts"), files(2, "failed", cause="attempts", file_type="ASCR040")
    rejected, imported = files(1, "failed", cause="rejected"), files(1, "failed")
    files(4, "failed", cause="attempts", dismissed=True)
    found = concerns()
    attempts = found["Out of attempts"]
    assert (attempts.count, listed(attempts.action)) == ("5", ids(cos, scr))
    by_type = [(link.text, link.note, listed(link)) for link in attempts.links]
    assert by_type == [("ACOS010", "3", ids(cos)), ("ASCR040", "2", ids(scr))]
    assert found["Rejected by BCB"].action.text == "Review and correct"
    assert listed(found["Rejected by BCB"].action) == ids(rejected)
    assert listed(found["Failed with no recorded cause"].action) >= ids(imported)


def test_types_that_do_not_fit_are_still_counted(concerns, files):
    for number in range(10):
        files(1, "failed", cause="refused", file_type=f"TYPE{number}")
    [refused] = concerns().values()
    assert (refused.count, refused.links[-1].text) == ("10", "2 more types")


def test_a_verdict_is_overdue_by_when_sta_got_the_file(concerns, files, configure):
    old, recent = (timezone.now() - timedelta(hours=hours) for hours in (25, 23))
    files(1, "processing", created_at=old, transmitted_at=old, file_name="late.xml")
    files(1, "uploaded", created_at=old - timedelta(1), file_name="imported.xml")
    files(1, "processing", created_at=old, transmitted_at=recent)
    files(1, "completed", created_at=old, transmitted_at=old)
    assert [link.text for link in concerns()["No verdict after 24 hours"].links] == ["imported.xml", "late.xml"]
    configure({"alerts.verdict_hours": 1})
    assert concerns()["No verdict after 1 hour"].count == "3"


def test_held_files_open_their_lists(concerns, files, listed):
    waiting, paused = files(2, "pending", ticket=1, needs_approval=True), files(1, "paused")
    files(1, "pending", ticket=2, needs_approval=True, approved_by="approver")
    found = {title: (each.count, listed(each.action)) for title, each in concerns().items()}
    assert found == {"Awaiting approval": ("2", ids(waiting)), "Paused files": ("1", ids(paused))}


def test_a_pile_up_says_that_its_count_is_cut_short(concerns, files):
    files(1001, "paused")
    assert concerns()["Paused files"].count == "1,000+"


def test_inbound_files_open_their_lists(concerns, inbound, listed):
    rows = {
        "Inbound files that nobody has fetched": inbound(),
        "Inbound files no longer at STA": inbound(status="gone"),
        "Inbound files whose download failed": inbound(status="queued", retry_count=1),
    }
    found = {title: listed(each.action) for title, each in concerns().items()}
    assert found == {title: {row.pk} for title, row in rows.items()}


def test_a_pause_says_who_and_why_as_text(client, concerns):
    pause = {"paused_at": timezone.now(), "paused_by": "operator", "pause_reason": "<b>100%</b> wrong"}
    Account.objects.update(**pause)
    FileType.objects.filter(name="ACOS010").update(**pause)
    assert list(concerns()) == ["Account main is paused", "Type ACOS010 is paused"]
    assert all("operator" in each.advice for each in concerns().values())
    assert client.get("/admin/").text.count("&lt;b&gt;100%&lt;/b&gt; wrong") == 2


def test_a_halted_account_shows_once_though_it_has_an_alert(concerns, account):
    halt(account, verbatim("Wrong password."))
    [halted] = concerns().values()
    assert Alert.objects.open().exists()
    assert (halted.title, halted.tone) == ("Account main is halted", "bad")
    assert "Wrong password." in halted.advice


def test_no_alert_of_the_watch_repeats_a_concern(concerns, files, inbound, account):
    old = timezone.now() - timedelta(days=30)
    files(1, "failed", cause="refused")
    files(1, "processing", transmitted_at=old)
    files(1, "pending", ticket=1, needs_approval=True, created_at=old)
    inbound(status="gone")
    inbound(status="queued", retry_count=5)
    Mailbox.objects.create(account=account, cursor=old, polled_at=old, error=verbatim("Not authorised.").dump())
    Heartbeat.objects.all().delete()
    before = concerns()
    watch.watch_failures(), watch.watch_waiting(), watch.watch_inbound(), watch_jobs(JOBS)
    assert Alert.objects.open().count() == len(before) == 7
    assert concerns() == before


def test_a_failing_listing_shows_unless_an_outage_explains_it(concerns, account):
    Mailbox.objects.create(account=account, cursor=timezone.now(), error=verbatim("Not authorised.").dump())
    assert concerns()["Account main cannot list its inbound files"].advice == "Not authorised."
    out_of_reach(account, verbatim("Timed out."), throttled=False)
    assert list(concerns()) == ["Account main cannot reach STA"]


def test_silent_workers_are_named(concerns):
    Heartbeat.objects.filter(job="follow").update(beat_at=from_now(-61))
    assert list(concerns()) == ["Some workers have stopped: following verdicts"]
    Heartbeat.objects.update(beat_at=from_now(-61))
    assert list(concerns()) == ["The workers are not running"]


def test_acknowledged_alerts_never_crowd_out_one_that_is_not(client, concerns):
    for number in range(7):
        open_alert("trouble", str(number), Trouble(verbatim(f"Trouble {number}")))
    for alert in Alert.objects.exclude(subject="0"):
        acknowledge(alert=alert, by="operator", note="Looking.")
    first, second, *_ = concerns().values()
    assert (first.title, first.tone, second.tone) == ("Trouble 0", "bad", "warn")
    assert "Open alerts: 7" in client.get("/admin/").text
    assert "Acknowledged by operator. Looking." in second.advice
    assert "Trouble 0" in client.get(first.action.url).text


@pytest.mark.parametrize("url", ["/admin/", "/admin/live/"])
def test_a_user_sees_only_what_their_permissions_allow(client, viewer, files, inbound, account, url):
    files(1, "failed", cause="rejected")
    inbound()
    halt(account, verbatim("Wrong password."))
    viewer.groups.clear()
    hidden = ["Rejected by BCB", "Files submitted", "halted", "Transfer slots", ALL_CLEAR]
    page = client.get(url).text
    assert "Your permissions hide part" in page
    assert not [words for words in [*hidden, "nobody has fetched"] if words in page]
    viewer.user_permissions.add(Permission.objects.get(codename="view_inboundfile"))
    page = client.get(url).text
    assert "nobody has fetched" in page
    assert not [words for words in hidden if words in page]
    client.logout()
    assert client.get(url).status_code == 302


@pytest.mark.parametrize(("tone", "all_clear"), [("good", True), ("warn", False)])
def test_another_app_adds_a_block(client, viewer, monkeypatch, tone, all_clear):
    pages = admin.site.get_model_admin(OutboundFile)
    monkeypatch.setattr(pages, "dashboard_block", lambda request: Notice(tone, ["Due on Friday"]), raising=False)
    monkeypatch.setattr(pages, "dashboard_alerts", ["due"], raising=False)
    open_alert("due", "", Trouble(verbatim("Due on Friday")))
    page = client.get("/admin/").text
    assert (page.count("Due on Friday"), ALL_CLEAR in page) == (1, all_clear)
    viewer.groups.clear()
    assert "Due on Friday" not in client.get("/admin/").text
