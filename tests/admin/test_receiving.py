from django.utils import timezone

from backoffice.admin.pages import url_of
from backoffice.encryption import decrypt
from backoffice.models import Heartbeat
from inbound.models import InboundFile, Mailbox, ProcessedProtocol, Status
from retries.models import Endpoint, RetryItem
from tests.rig.console import buttons, confirm, listed, preview, words


def test_a_waiting_file_is_fetched_after_a_warning_and_is_not_readable_before(operator, arrived):
    file = arrived(status=Status.WAITING)
    page = operator.get(url_of(file))
    assert buttons(page) == ["Download from STA", "Dismiss"]
    assert "saldo" not in page.text
    assert operator.get(url_of(file, "content")).status_code == 404
    shown = preview(operator, InboundFile, "fetch", file)
    assert "marked as received at STA" in words(shown)
    confirm(operator, shown)
    assert InboundFile.objects.get().status == Status.QUEUED


def test_stas_name_is_never_a_path_in_a_download(operator, arrived):
    response = operator.get(url_of(arrived(body=b"bytes", file_name="../etc\r\nx.txt"), "content"))
    assert (response.getvalue(), response["Content-Disposition"]) == (b"bytes", 'attachment; filename=".._etc_x.txt"')


def test_processed_protocols_are_found_as_sta_web_prints_them(operator, arrived):
    arrived("1474"), arrived("1475")
    assert listed(operator.get(url_of(ProcessedProtocol, "changelist"), {"search": "1.474"})) == ["1474"]


def test_an_account_chooses_what_it_downloads_and_rescans(administrator, account, arrived):
    arrived(status=Status.WAITING)
    page = words(administrator.post(url_of(account, "receive"), {"systems": "mes; jud"}, follow=True))
    assert "were queued: 1" in page
    assert 'value="JUD, MES"' in administrator.get(url_of(account, "receive")).text
    administrator.post(url_of(account, "rescan"), {"since": "02/01/2020"})
    assert Mailbox.objects.get().scan_from.date().isoformat() == "2020-01-02"


def test_a_webhooks_secret_is_shown_once_and_can_be_rotated(administrator):
    form = {"name": "erp", "url": "http://127.0.0.1:9/hook", "topics": ["file.failed"], "enabled": "on"}
    shown = administrator.post(url_of(Endpoint, "add"), form)
    endpoint = Endpoint.objects.get()
    secret = decrypt(endpoint.encrypted_secret)
    assert secret in shown.text
    assert "no-store" in shown["Cache-Control"]
    assert secret not in administrator.get(url_of(endpoint)).text
    assert "exists already" in words(administrator.post(url_of(Endpoint, "add"), form))
    rotated = administrator.post(url_of(endpoint, "rotate"))
    assert secret != decrypt(Endpoint.objects.get().encrypted_secret) in rotated.text


def test_a_callback_is_edited_tested_and_replayed(administrator, account, tmp_path):
    form = {"name": "legal", "folder": str(tmp_path), "systems": "jud", "enabled": "on"}
    administrator.post(url_of(Endpoint, "add_callback"), form)
    endpoint = Endpoint.objects.get(systems=["JUD"])
    administrator.post(url_of(endpoint, "edit_callback"), form | {"account": account.pk})
    assert Endpoint.objects.get().account == account
    administrator.post(url_of(endpoint, "test"))
    RetryItem.objects.update(state="exhausted", retry_count=1)
    assert len(listed(administrator.get(url_of(RetryItem, "changelist"), {"endpoint": "legal"}))) == 1
    assert "tried now: 1" in words(administrator.post(url_of(endpoint, "replay"), follow=True))
    assert RetryItem.objects.get().state == "waiting"


def test_no_download_or_delivery_is_promised_while_its_worker_is_stopped(operator, arrived):
    item = RetryItem.objects.create(item_type="webhook", reference_id="x", next_retry_at=timezone.now(), max_retries=1)
    for job, row, promise in [("receive", arrived(status=Status.QUEUED), "as soon as"), ("deliver", item, "is at")]:
        assert "No worker is running" in words(operator.get(url_of(row)))
        Heartbeat.objects.create(node="test", job=job, beat_at=timezone.now())
        assert promise in words(operator.get(url_of(row)))
