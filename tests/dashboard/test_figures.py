import re
from datetime import date, timedelta

import pytest
from django.db import connection
from django.db.models.functions import Now
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from backoffice.leases import from_now
from benchmarks.fill import SHAPES, fill
from sta_connector.dashboard.periods import PERIODS
from staws.budget import Purpose, spend
from staws.models import SlotShare

pytestmark = pytest.mark.usefixtures("viewer")


def test_with_no_account_it_shows_the_first_steps(client, admin_client):
    page = client.get("/admin/")
    assert "First steps" in page.text
    assert "Files submitted" not in page.text
    assert page.context["steps"][0].action is None
    assert admin_client.get(admin_client.get("/admin/").context["steps"][0].action.url).status_code == 200


@pytest.mark.parametrize("period", PERIODS)
def test_counts_and_bars_agree_with_the_lists_that_they_open(client, account, files, period):
    start, second, *_ = PERIODS[period].edges(timezone.localdate())
    instant = timedelta(microseconds=1)
    files(1, "failed", created_at=start - instant)
    files(2, "failed", created_at=start)
    files(3, "completed", created_at=second - instant)
    files(4, "pending", created_at=second)
    history = client.get("/admin/", {"period": period}).context["history"]
    counts = {tile.status: tile.files for tile in history.tiles if tile.files}
    assert counts == {"failed": 2, "completed": 3, "pending": 4}
    assert counts == {t.status: client.get(t.url).context["page"].count for t in history.tiles if t.files}
    first, following, *rest = history.bars
    assert first.summary.splitlines()[1:] == ["Failed: 2", "Completed: 3"]
    assert [(part.y, part.height) for part in following.segments] == [(50, 50)]
    assert not any(bar.segments for bar in rest)
    if period != "today":
        assert [client.get(bar.url).context["page"].count for bar in (first, following)] == [5, 4]


@pytest.mark.parametrize(
    ("period", "start", "end"),
    [
        ("today", "2026-12-31", "2027-01-01"),
        ("week", "2026-12-25", "2027-01-01"),
        ("month", "2026-12-02", "2027-01-01"),
        ("year", "2026-01-01", "2027-01-01"),
    ],
)
def test_periods_run_between_midnights_in_brasilia(period, start, end):
    first, *_, last = PERIODS[period].edges(date(2026, 12, 31))
    assert (first.isoformat(), last.isoformat()) == (f"{start}T00:00:00-03:00", f"{end}T00:00:00-03:00")


def test_the_chart_has_no_decimal_comma_in_portuguese(client, account, files):
    files(7)
    page = client.get("/admin/", headers={"accept-language": "pt-BR"}).text
    lengths = re.findall(r' (?:x|y|y1|y2|width|height)="([^"]*)%"', page)
    assert 87.5 in [float(length) for length in lengths]


def test_one_failure_among_many_files_can_be_seen(client, account, files):
    files(500)
    files(1, "failed")
    failed, _completed = client.get("/admin/").context["history"].bars[-1].segments
    assert (failed.tone, failed.height) == ("bad", 1.5)


def test_transfers_show_their_progress_while_their_worker_lives(client, files, inbound):
    files(1, "uploading", file_size=5 * 2**30, bytes_sent=2**30, lease_expires_at=from_now(30))
    files(1, "uploading", lease_expires_at=from_now(-1))
    inbound(status="downloading", file_size=400, bytes_received=100, lease_expires_at=from_now(30))
    inbound(status="downloading", lease_expires_at=from_now(30))
    bars = re.findall(r'<progress(?: value="(\d+)" max="(\d+)")?', client.get("/admin/").text)
    assert sorted(bars) == [("", ""), ("100", "400"), (str(2**30), str(5 * 2**30))]


def test_slots_and_queries_show_against_their_limits(client, account, configure):
    configure({"sta.max_transfers": 5})
    share = {"institution": account.institution, "wanted": 5, "served_at": Now()}
    SlotShare.objects.create(holder="live", held=3, expires_at=from_now(30), **share)
    SlotShare.objects.create(holder="dead", held=2, expires_at=from_now(-1), **share)
    spend(account.institution_id, Purpose.POLL)
    assert re.findall(r'<meter value="(\d+)" max="(\d+)"', client.get("/admin/").text) == [("3", "5"), ("1", "100")]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_refresh_takes_few_queries_and_counts_no_table_whole(client, account, shape):
    fill(SHAPES[shape], 500)
    client.get("/admin/live/")
    with CaptureQueriesContext(connection) as queries:
        assert client.get("/admin/live/", {"period": "year"}).status_code == 200
    assert len(queries) <= 38
    large = [query["sql"] for query in queries if re.search('FROM "(out|in)bound_files"', query["sql"])]
    assert large
    assert [sql for sql in large if " LIMIT " not in sql] == []
