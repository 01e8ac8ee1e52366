import hashlib

import pytest
from django.utils import timezone

from backoffice.admin.pages import url_of
from backoffice.models import Event, Heartbeat
from outbound.models import OutboundFile
from outbound.statuses import Cause, Status
from staws import accounts
from staws.models import FileType
from tests.rig.console import buttons, failed, session, words
from tests.rig.files import reaches
from tests.rig.site import USER
from tests.rig.workers import Workers


def test_a_file_offers_just_the_actions_that_apply(operator, queue):
    pending, rejected = queue(), failed(queue(), Cause.REJECTED, protocol="7", transmitted_at=timezone.now())
    assert buttons(operator.get(url_of(pending))) == ["Pause", "Cancel", "Attach a protocol", "Download"]
    expected = ["Send corrected file", "Resend the same bytes", "Dismiss", "Clear", "Download", "Receipt"]
    assert buttons(operator.get(url_of(rejected))) == expected
    assert buttons(session("viewer").get(url_of(rejected))) == ["Receipt"]


def test_it_says_what_happens_next(operator, queue, account):
    first, second = queue("first.xml"), queue("second.xml")
    assert "No worker is running" in words(operator.get(url_of(first)))
    Heartbeat.objects.create(node="test", job="upload", beat_at=timezone.now())
    assert "as soon as a transfer slot is free" in words(operator.get(url_of(first)))
    assert "after 1 earlier file of its type" in words(operator.get(url_of(second)))
    accounts.pause(target=account, by="colleague", reason="audit")
    assert "main was paused by colleague" in words(operator.get(url_of(first)))
    FileType.objects.update(needs_approval=True)
    assert "once a second person approves it" in words(operator.get(url_of(first)))


@pytest.mark.parametrize(
    ("code", "verdict"), [(35, "BCB accepted it"), (97, "gave no verdict"), (20, "gave no verdict")]
)
def test_only_state_35_is_called_accepted(operator, queue, code, verdict):
    file = queue()
    OutboundFile.objects.update(status=Status.COMPLETED, protocol="7", sta_state={"code": code})
    for url in (url_of(file), url_of(file, "receipt")):
        assert verdict in words(operator.get(url))
    assert ("Processed, no verdict" in words(operator.get(url_of(OutboundFile, "changelist")))) == (code == 97)


def test_the_timeline_and_the_receipt_tell_a_real_sending(live, operator, queue):
    file = queue("flaky.xml")
    assert operator.get(url_of(file, "receipt")).status_code == 404
    with Workers():
        reaches(file, Status.COMPLETED)
    story = words(operator.get(url_of(file)))
    steps = ["was submitted", "Attempt 1 of 3 failed", "STA has every byte", "STA state 20", "STA state 35"]
    assert sorted(steps, key=story.index) == steps
    assert story.count("STA state 35") == 1
    receipt = words(operator.get(url_of(file, "receipt")))
    assert all(fact in receipt for fact in (file.protocol, file.checksum, "BCB accepted it", "Simulator"))


def test_the_receipt_of_a_filing_made_by_hand_gives_the_hash_that_sta_has(live, operator, queue):
    file = queue()
    protocol = live.file_by_hand(USER, b"other bytes", file_type="ACOS010", name="by hand.zip")
    operator.post(url_of(file, "attach"), {"protocol": protocol, "other_bytes": "on"})
    with Workers():
        reaches(file, Status.COMPLETED)
    assert hashlib.sha256(b"other bytes").hexdigest() in words(operator.get(url_of(file, "receipt")))


def test_a_download_is_an_attachment_and_is_on_record(operator, queue):
    file = queue("relatório.html", b"<script>")
    response = operator.get(url_of(file, "content"))
    assert response.getvalue() == b"<script>"
    assert response["Content-Disposition"] == "attachment; filename*=utf-8''relat%C3%B3rio.html"
    assert response["Content-Type"] == "application/octet-stream"
    file.path.unlink()
    assert "not in the connector's storage" in words(operator.get(url_of(file, "content"), follow=True))
    assert Event.objects.filter(kind="file.downloaded", by="operator").count() == 1


def test_attaching_a_protocol_holds_the_record(operator, queue):
    file = queue()
    assert "is not a protocol number" in words(operator.post(url_of(file, "attach"), {"protocol": "abc"}))
    operator.post(url_of(file, "attach"), {"protocol": "1.474"})
    assert OutboundFile.objects.values_list("status", "attached_protocol").get() == ("paused", "1474")


def test_a_filing_and_its_response_show_each_other(operator, queue, arrived):
    file, response = failed(queue("balancete.xml"), Cause.REJECTED, protocol="7"), arrived(origin="7")
    assert "<Erro>saldo divergente</Erro>" in words(operator.get(url_of(file)))
    assert url_of(file) in operator.get(url_of(response)).text
    seen_by_viewer = words(session("viewer").get(url_of(file)))
    assert "BCB answered with answer.xml" in seen_by_viewer
    assert "saldo" not in seen_by_viewer
    assert [each.by for each in Event.objects.filter(kind="inbound.previewed")] == ["operator"]


def test_a_row_with_only_the_original_columns_has_a_page(operator):
    for status in Status.values:
        file = OutboundFile.objects.create(id=f"old/{status}_2F", file_name="old", file_size=1, status=status)
        assert operator.get(url_of(file)).status_code == 200


def test_a_record_with_no_content_is_not_said_to_await_a_requeue(operator, queue):
    file = queue()
    OutboundFile.objects.update(status=Status.PAUSED, has_content=False, file_size=0)
    page = words(operator.get(url_of(file)))
    assert "does not have its content" in page
    assert "0 bytes" not in page
