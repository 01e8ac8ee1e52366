from django.utils import timezone

from backoffice import previews
from backoffice.admin.pages import url_of
from backoffice.alerts import Trouble, open_alert
from backoffice.models import Alert, Event, PreviewBatch
from backoffice.phrases import phrase
from outbound.lines import WAITING
from outbound.models import OutboundFile
from outbound.retry import attempt_failed
from outbound.statuses import Cause
from retries.models import RetryItem
from staws.models import FileType
from tests.rig.console import confirm, failed, preview, session, words


def statuses():
    return dict(OutboundFile.objects.values_list("file_name", "status"))


def test_a_preview_counts_what_goes_what_is_skipped_and_what_is_sent_again(operator, queue):
    failed(queue("a"))
    failed(queue("b"), Cause.INCONSISTENT, protocol="1", transmitted_at=timezone.now())
    failed(queue("c"), Cause.REJECTED, protocol="2", transmitted_at=timezone.now())
    shown = preview(operator, OutboundFile, "requeue", query="status=failed")
    assert "This applies to 2 rows." in words(shown)
    assert "1: reached STA before, and would be transmitted again" in words(shown)
    assert "1: BCB rejected it" in words(shown)
    assert "This field is required" in words(confirm(operator, shown, reason=" "))
    assert set(statuses().values()) == {"failed"}

    assert "2 requeued: a, b" in words(confirm(operator, shown, reason="STA is back"))
    assert statuses() == {"a": "pending", "b": "pending", "c": "failed"}
    assert set(Event.objects.filter(kind="file.requeued").values_list("by", "reason")) == {("operator", "STA is back")}


def test_only_rows_that_the_preview_promised_are_touched(operator, queue):
    failed(queue("shown"))
    skipped, changed = queue("skipped"), failed(queue("changed"))
    shown = preview(operator, OutboundFile, "requeue")
    failed(queue("later"))
    failed(skipped)
    OutboundFile.objects.filter(pk=changed.pk).update(transmitted_at=timezone.now())
    assert "changed since the preview" in words(confirm(operator, shown))
    assert statuses() == {"shown": "pending", "skipped": "failed", "changed": "failed", "later": "failed"}


def test_a_preview_is_confirmed_once_and_only_by_its_maker(operator, queue):
    queue()
    shown = preview(operator, OutboundFile, "pause")
    assert "Nothing more was done" in words(confirm(session("operator", "colleague"), shown))
    assert "1 paused" in words(confirm(operator, shown))
    assert "Nothing more was done" in words(confirm(operator, shown))


def test_requeued_files_keep_their_order_across_batches(operator, queue, monkeypatch):
    monkeypatch.setattr(previews, "BATCH", 2)
    files = [failed(queue(str(number))) for number in range(5)]
    confirm(operator, preview(operator, OutboundFile, "requeue"))
    assert list(WAITING.all()) == files


def test_a_preview_adds_up_its_batches_and_leaves_none_behind(operator, queue, monkeypatch):
    monkeypatch.setattr(previews, "BATCH", 2)
    queue("skipped 1"), queue("skipped 2")
    for number in range(3):
        failed(queue(f"sent {number}"), Cause.INCONSISTENT, protocol=str(number + 1), transmitted_at=timezone.now())
    shown = preview(operator, OutboundFile, "requeue")
    assert "This applies to 3 rows. sent 2 sent 1 sent 0" in words(shown)
    assert "3: reached STA before" in words(shown) and "2: not paused" in words(shown)
    assert "3 requeued" in words(confirm(operator, shown))
    assert not PreviewBatch.objects.exists()


def test_a_bad_filter_or_too_many_rows_or_none_is_refused(operator, queue, monkeypatch):
    queue("a"), queue("b")
    assert "no filter named" in words(preview(operator, OutboundFile, "cancel", query="colour=red"))
    assert "Select some rows" in words(operator.post(url_of(OutboundFile, "cancel"), follow=True))
    monkeypatch.setattr(previews, "MAX_ROWS", 1)
    assert "2 rows match" in words(preview(operator, OutboundFile, "cancel"))


def test_rejected_bytes_are_resent_one_file_at_a_time(operator, queue):
    files = [failed(queue(name), Cause.REJECTED) for name in "ab"]
    assert "one row at a time" in words(preview(operator, OutboundFile, "resend", *files))
    assert "one row at a time" in words(preview(operator, OutboundFile, "resend"))
    confirm(operator, preview(operator, OutboundFile, "resend", files[0]))
    assert statuses() == {"a": "pending", "b": "failed"}


def test_nobody_approves_their_own_file(administrator, queue):
    FileType.objects.filter(name="ACOS010").update(needs_approval=True)
    queue("mine", by="administrator"), queue("theirs")
    shown = preview(administrator, OutboundFile, "approve", query="awaiting_approval=yes")
    assert "1: nobody approves their own file" in words(shown)
    confirm(administrator, shown)
    assert dict(OutboundFile.objects.values_list("file_name", "approved_by")) == {"mine": "", "theirs": "administrator"}


def test_a_retry_is_brought_forward_or_discarded(operator, queue):
    for name, action in [("now", "retry"), ("never", "discard")]:
        file = queue(name)
        OutboundFile.objects.filter(pk=file.pk).update(status="uploading")
        file.refresh_from_db()
        attempt_failed(file, phrase("It timed out."))
        item = RetryItem.objects.get(reference_id=file.pk)
        assert f"Upload: {name} Waiting" in words(operator.get(url_of(item)))
        confirm(operator, preview(operator, RetryItem, action, item))
    assert statuses() == {"now": "pending", "never": "failed"}


def test_an_alert_is_acknowledged_with_a_note(operator):
    open_alert("test", "", Trouble(phrase("Something is wrong.")))
    confirm(operator, preview(operator, Alert, "acknowledge", query="open=yes"), reason="on it")
    assert Alert.objects.values_list("acknowledged_by", "note").get() == ("operator", "on it")
