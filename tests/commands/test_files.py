import json
from datetime import UTC, datetime

import pytest

from backoffice import filters
from backoffice.models import Event
from outbound.models import OutboundFile


@pytest.fixture
def sample(left_at, queue):
    late_on_the_31st = datetime(2026, 2, 1, 2, 30, tzinfo=UTC)
    return [
        left_at("completed", "Março.xml", b"12345", protocol="1474", created_at=late_on_the_31st),
        left_at("failed", "bad.xml", b"123", last_error="Line one\nand \x1b[2Jtwo"),
        queue("scr.xml", file_type="R340"),
    ]


def test_filters_take_what_people_type(command, sample):
    def names(*options):
        return [row["file_name"] for row in json.loads(command("files", "--json", *options))]

    assert names() == names("--account", "MAIN") == ["scr.xml", "bad.xml", "Março.xml"]
    assert names("--status", "Failed, pending") == names("--since", "01/02/2026") == ["scr.xml", "bad.xml"]
    assert names("--type", " r340 ") == names("--system", "scr") == names("--limit", "1") == ["scr.xml"]
    assert names("--until", "2026-01-31") == ["Março.xml"]
    for text in ("1.474", "marco", sample[0].pk.upper(), sample[0].checksum.upper()):
        assert names("--search", text) == ["Março.xml"]
    assert names("--search", "%") == []


def test_the_table_has_a_line_for_each_file_and_no_escape_codes(command, sample):
    output = command("files")
    assert len(output.splitlines()) == 4
    assert "31/01/2026 23:30:00" in output
    assert "\x1b" not in output


def test_a_table_that_is_cut_short_says_so(command, queue):
    for _ in range(51):
        queue()
    assert "Only the newest 50" in command("files")
    assert len(json.loads(command("files", "--json"))) == 51


def test_stats_count_every_status(command, sample):
    rows = {
        row["status"]: (row["files"], row["bytes"]) for row in json.loads(command("stats", "--json", "--type=4010"))
    }
    assert (rows["completed"], rows["failed"], rows["pending"], len(rows)) == ((1, 5), (1, 3), (0, 0), 9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["files", "--status", "done"], "Filter Status"),
        (["files", "--search", "\u0301"], "nothing to search for"),
        (["stats", "--since", "31/02/2026"], "Filter Submitted from"),
        (["files", "--account", "nobody"], "no account named"),
        (["files", "--limit", 0], "--limit"),
        (["files", "--limit", 10**30], "--limit"),
        (["files", "--search", "mar\udce7o"], "not UTF-8"),
        (["pause", "mar\udce7o"], "not UTF-8"),
        (["requeue", "--resend-rejected", "a", "b"], "one file at a time"),
    ],
)
def test_a_bad_argument_is_refused(refused, account, arguments, cause):
    assert cause in refused(*arguments)


def test_a_file_is_paused_requeued_and_cancelled_with_a_record_of_each(command, queue):
    file = queue()
    for action, status in [("pause", "paused"), ("requeue", "pending"), ("cancel", "cancelled")]:
        assert command(action, f" {file.pk.upper()} ", file.pk, "--reason", f"why {action}").startswith("1 ")
        file.refresh_from_db()
        last = Event.objects.filter(subject=file.pk).latest("id")
        assert (file.status, last.reason, last.by[:4]) == (status, f"why {action}", "cli:")


@pytest.mark.parametrize(
    ("action", "fit"),
    [("pause", "pending"), ("cancel", "paused"), ("requeue", "failed"), ("dismiss", "failed"), ("clear", "cancelled")],
)
def test_an_action_reports_what_it_did_and_what_it_skipped(refused, left_at, action, fit):
    done, late = left_at(fit, "fit.xml"), left_at("completed", "late.xml")
    *skips, did, total = refused(action, done.pk, late.pk, "unknown").splitlines()
    assert [line.rpartition(": ")[2] for line in (*skips, did)] == ["late.xml", "unknown", "fit.xml"]
    assert ("skipped" in did, total) == (False, "2 of 3 skipped.")
    assert OutboundFile.objects.get(pk=late.pk).status == "completed"


def test_a_rejected_file_is_resent_only_on_its_own_confirmation(command, refused, left_at):
    file = left_at("failed", cause="rejected", protocol="7")
    assert "needs a corrected file" in refused("requeue", file.pk)
    command("requeue", "--resend-rejected", file.pk)
    assert OutboundFile.objects.values_list("status", "protocol").get() == ("pending", "")


def test_a_dismissed_file_stays_failed(command, refused, left_at):
    file = left_at("failed")
    command("dismiss", file.pk)
    assert OutboundFile.objects.values_list("status", "dismissed").get() == ("failed", True)
    assert "dismissed already" in refused("dismiss", file.pk)


def test_clear_waits_for_the_protocol_to_close(command, refused, left_at, stored, django_capture_on_commit_callbacks):
    file = left_at("failed", protocol="1474", protocol_open=True)
    assert "still open" in refused("clear", file.pk)
    OutboundFile.objects.update(protocol_open=False)
    with django_capture_on_commit_callbacks(execute=True):
        command("clear", file.pk)
        assert stored() == {file.pk}  # until the row is gone for good
    assert not stored()
    assert not OutboundFile.objects.exists()
    assert f"protocol 1474, SHA-256 {file.checksum}" in Event.objects.get(kind="file.cleared").message


@pytest.mark.parametrize("few", [2, 100])
def test_part_of_a_name_finds_the_same_files_whether_few_or_many_have_it(command, queue, monkeypatch, few):
    monkeypatch.setattr(filters, "FEW_NAMES", few)
    for name in ("Março 1", "outro", "março 2", "MARCO 3"):
        queue(name)
    found = json.loads(command("files", "--search", "arço", "--json"))
    assert [each["file_name"] for each in found] == ["MARCO 3", "março 2", "Março 1"]
