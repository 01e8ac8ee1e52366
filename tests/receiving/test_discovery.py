from datetime import UTC, datetime, timedelta

import pytest
from django.core.management.base import CommandError
from django.utils import timezone

from backoffice.alerts import acknowledge
from backoffice.models import Alert
from backoffice.operations import perform
from inbound.models import InboundFile, Mailbox, ProcessedProtocol
from inbound.operations import FETCH
from outbound.models import OutboundFile
from staws.accounts import add_account
from tests.rig.site import INSTITUTION, wait_until
from tests.rig.workers import Workers


def named(count):
    wait_until(lambda: InboundFile.objects.filter(describe_at=None).count() == count)


def poll_again():
    before = Mailbox.objects.get().polled_at
    Mailbox.objects.update(poll_at=timezone.now())
    wait_until(lambda: Mailbox.objects.get().polled_at > before)


def test_everything_is_listed_and_only_responses_to_our_filings_are_downloaded(live, queue):
    stranger = live.add_inbound(INSTITUTION, b"order", file_type="AJUD301", name="../../ordem.xml")
    filing = queue("reject.xml")
    with Workers():
        response = wait_until(lambda: InboundFile.objects.filter(status="received").first())
    filing.refresh_from_db()
    assert (response.origin, response.path.read_bytes()) == (filing.protocol, live.content(response.protocol))
    waiting = InboundFile.objects.get(protocol=stranger)
    assert (waiting.status, waiting.file_name, waiting.system) == ("waiting", "../../ordem.xml", "JUD")
    assert {each["protocol"] for each in live.ledger()["protocols"] if each["downloads"]} == {response.protocol}
    assert list(ProcessedProtocol.objects.values_list("pk", flat=True)) == [response.protocol]


def test_a_response_refreshes_a_filing_that_had_finished(live, queue):
    filing = queue()
    with Workers():
        wait_until(OutboundFile.objects.filter(status="completed").exists)
        filing.refresh_from_db()
        live.set_state(filing.protocol, 65, "Reprovado na crítica de qualidade")
        live.add_inbound(INSTITUTION, b"why", origin=filing.protocol)
        wait_until(OutboundFile.objects.filter(status="failed", last_error__contains="crítica").exists)


@pytest.mark.parametrize("next_query", ["after_result", "after_query"])
def test_pages_that_split_a_shared_timestamp_miss_nothing_on_two_nodes(live, next_query):
    live.configure(page_size=40, next_query=next_query)
    protocols = live.generate_inbound(INSTITUTION, count=150, size=10, per_timestamp=25)
    with Workers("receive"), Workers("receive"):
        named(150)
    assert sorted(InboundFile.objects.values_list("protocol", flat=True)) == sorted(protocols)
    assert live.ledger()["requests"]["query"] <= 8  # names come by the hundred


def test_more_files_in_one_instant_than_a_page_holds_is_an_alert(live):
    live.configure(page_size=5)
    live.generate_inbound(
        INSTITUTION, count=8, size=10, per_timestamp=8, available_at=timezone.now() - timedelta(hours=1)
    )
    later = live.add_inbound(INSTITUTION, b"later")
    with Workers("receive"):
        wait_until(InboundFile.objects.filter(protocol=later).exists)
        acknowledge(alert=Alert.objects.open().get(kind="inbound.crowded"), by="operator")
        Mailbox.objects.update(scan_from=timezone.now() - timedelta(days=1), poll_at=timezone.now())
        wait_until(Mailbox.objects.filter(scan_from=None).exists)
    assert not Alert.objects.open().exists()  # though every poll meets those files again


def test_late_arrivals_are_caught_by_the_overlap_and_the_hourly_sweep(live):
    live.add_inbound(INSTITUTION, b"first")
    with Workers("receive"):
        named(1)
        live.add_inbound(INSTITUTION, b"late", available_at=timezone.now() - timedelta(minutes=5))
        live.add_inbound(INSTITUTION, b"very late", available_at=timezone.now() - timedelta(hours=5))
        poll_again()
        assert InboundFile.objects.count() == 2
        Mailbox.objects.update(swept_at=timezone.now() - timedelta(hours=2), poll_at=timezone.now())
        named(3)


def test_a_new_account_lists_seven_days_back_and_a_rescan_goes_further(live, command):
    for days in (6, 9):
        live.add_inbound(INSTITUTION, f"{days} days old".encode(), available_at=timezone.now() - timedelta(days=days))
    with Workers("receive"):
        named(1)
        command("account", "rescan", "--since", f"{timezone.localdate() - timedelta(days=10):%d/%m/%Y}")
        named(2)
    with pytest.raises(CommandError, match="31/01/2027"):
        command("account", "rescan", "--since", "last week")


def test_the_cursor_stays_where_a_page_failed(live):
    live.configure(page_size=10)
    live.generate_inbound(
        INSTITUTION, count=25, size=10, per_timestamp=1, available_at=timezone.now() - timedelta(days=2)
    )
    live.fail_next("available", "html", skip=1)
    with Workers("receive"):
        wait_until(Mailbox.objects.filter(error__isnull=False).exists)
        assert InboundFile.objects.count() == 10
        Mailbox.objects.update(poll_at=timezone.now())
        named(25)


def test_an_imported_or_pruned_protocol_is_not_received_again(live, command):
    old, new = live.add_inbound(INSTITUTION, b"old"), live.add_inbound(INSTITUTION, b"new")
    ProcessedProtocol.objects.create(protocol=old, system="MES")
    command("account", "receive", "--all")
    with Workers("receive"):
        file = wait_until(InboundFile.objects.filter(status="received").first)
        long_ago = timezone.now() - timedelta(days=2000)
        InboundFile.objects.update(created_at=long_ago, updated_at=long_ago)
        assert "Removed 1 inbound files" in command("prune")
        poll_again()
    assert (file.protocol, file.path.exists(), InboundFile.objects.count()) == (new, False, 0)


def test_a_choice_of_systems_and_types_is_taken_as_typed(live, command):
    kinds = {kind: live.add_inbound(INSTITUTION, b"x", file_type=kind) for kind in ("AJUD301", "ASCR346", "ACCS002")}
    with Workers("receive"):
        named(3)
        assert "Files queued: 2" in command("account", "receive", "--system", " scr ", "--type", "5301")
        wait_until(lambda: ProcessedProtocol.objects.count() == 2)
    assert InboundFile.objects.get(status="waiting").protocol == kinds["ACCS002"]
    with pytest.raises(CommandError, match="three letters"):
        command("account", "receive", "--system", "SISBAJUD")
    with pytest.raises(CommandError, match="one of"):
        command("account", "receive", "--all", "--none")


def test_a_sister_account_downloads_what_the_first_only_listed(live, command):
    live.add_inbound(INSTITUTION, b"shared")
    with Workers("receive"):
        named(1)
        live.add_user("123450002.other", "its-password")
        sister = add_account(name="sister", user="123450002.other", password="its-password", by="test")
        command("account", "receive", "sister", "--all")
        assert wait_until(InboundFile.objects.filter(status="received").first).account == sister
    assert InboundFile.objects.count() == 1


def test_a_file_that_sta_will_not_describe_is_downloaded_if_queued_and_else_asked_about_again(live, account):
    facts = {"account": account, "available_at": timezone.now(), "created_at": timezone.now() - timedelta(minutes=20)}
    InboundFile.objects.create(protocol="999999", describe_at=timezone.now(), **facts)
    with Workers("receive"):
        wait_until(InboundFile.objects.filter(describe_at__gt=timezone.now() + timedelta(minutes=5)).exists)
        perform(FETCH, ids=[InboundFile.objects.get().pk], by="operator")
        wait_until(InboundFile.objects.filter(retry_count__gt=0).exists)  # STA has no such file to give


def test_a_query_that_always_fails_holds_up_no_download(live, account):
    protocol = live.add_inbound(INSTITUTION, b"order")
    facts = {"account": account, "available_at": timezone.now(), "created_at": timezone.now() - timedelta(minutes=20)}
    with Workers("receive"):
        wait_until(InboundFile.objects.filter(describe_at=None).exists)
        for probes in range(3):  # the probe that follows each failure is answered
            live.fail_next("query", "html", skip=probes)
        InboundFile.objects.update(status="queued", download_at=timezone.now(), describe_at=timezone.now(), **facts)
        wait_until(ProcessedProtocol.objects.filter(pk=protocol).exists)


def test_a_listing_that_breaks_unexpectedly_is_on_record_for_its_alert(live, account, caplog):
    Mailbox.objects.create(account=account, cursor=datetime.min.replace(tzinfo=UTC))
    with Workers("receive"):
        assert "OverflowError" in str(wait_until(Mailbox.objects.filter(error__isnull=False).first).error)
    caplog.clear()
