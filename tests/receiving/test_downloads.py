import json
import os
from collections import Counter

import pytest
from django.core.management.base import CommandError
from django.utils import timezone

from backoffice.models import Event
from backoffice.operations import perform
from inbound.choices import choose
from inbound.models import InboundFile, ProcessedProtocol
from inbound.operations import FETCH
from inbound.receive import Downloader
from staws import health
from staws.accounts import add_account
from tests.rig.site import INSTITUTION, wait_until
from tests.rig.workers import Workers

MIB = 1024 * 1024


@pytest.fixture
def everything(live, account):
    choose(account=account, by="test", everything=True)
    return live


def received(protocol):
    return wait_until(InboundFile.objects.filter(protocol=protocol, status="received").first)


def downloads(sim):
    return sim.ledger()["requests"].get("download", 0)


@pytest.mark.parametrize("content_range", [True, False])
def test_a_large_file_comes_in_parallel_parts_within_the_slots(everything, content_range):
    everything.configure(bandwidth=8 * MIB, content_range=content_range)
    content = os.urandom(8 * MIB + 5)
    protocol = everything.add_inbound(INSTITUTION, content)
    with Workers("receive"):
        assert received(protocol).path.read_bytes() == content
    assert downloads(everything) == 8
    assert 1 < everything.ledger()["peak_transfers"] <= 8


@pytest.mark.parametrize(
    ("fault", "size"), [("cut", 5000), ("html", 5000), (404, 5000), (403, 5000), ("ignore_range", 3 * MIB)]
)
def test_a_bad_reply_is_never_kept_as_the_file(everything, fault, size):
    content = os.urandom(size)
    protocol = everything.add_inbound(INSTITUTION, content)
    everything.fail_next("download", fault)
    with Workers("receive"):
        assert received(protocol).path.read_bytes() == content
    assert downloads(everything) > 1


def test_a_download_resumes_with_only_the_missing_part(everything):
    content = os.urandom(4 * MIB)
    protocol = everything.add_inbound(INSTITUTION, content)
    everything.fail_next("download", "cut", skip=3)
    with Workers("receive"):
        file = received(protocol)
    assert (file.path.read_bytes(), file.retry_count, downloads(everything)) == (content, 1, 5)


def test_parts_damaged_on_disk_fail_the_hash_and_are_fetched_again(everything, configure, command):
    configure({"retry.first_delay_seconds": 600})
    content = os.urandom(2 * MIB)
    protocol = everything.add_inbound(INSTITUTION, content)
    everything.fail_next("download", 500, skip=1)
    with Workers("receive"):
        file = wait_until(InboundFile.objects.filter(retry_count=1).first)
        file.path.write_bytes(bytes(2 * MIB))
        command("received", "--fetch", protocol)
        wait_until(InboundFile.objects.filter(retry_count=2).exists)
        assert "does not match STA's SHA-256" in command("received", "--failing", "yes")
        assert not ProcessedProtocol.objects.exists()
        command("received", "--fetch", protocol)
        assert received(protocol).path.read_bytes() == content


def test_a_download_outlasts_the_attempts_that_an_upload_gets(everything, configure):
    configure({"retry.max_retries": 1})
    protocol = everything.add_inbound(INSTITUTION, b"persistent")
    everything.fail_next("download", 503, times=2)
    with Workers("receive"):
        assert received(protocol).retry_count == 2


def test_a_vanished_file_is_shown_and_holds_up_no_other(live, command, tmp_path):
    gone, good = (live.add_inbound(INSTITUTION, text, name="Relatório.txt") for text in (b"gone", b"good"))
    with Workers("receive"):
        wait_until(lambda: InboundFile.objects.filter(describe_at=None).count() == 2)
        with pytest.raises(CommandError, match="has not been received"):
            command("received", "--save", good, tmp_path / "copy")
        live.withdraw(gone)
        command("received", "--fetch", gone, f"{int(good):,}".replace(",", "."))
        received(good)
        wait_until(InboundFile.objects.filter(status="gone").exists)
    assert [row["protocol"] for row in json.loads(command("received", "--status", "Gone", "--json"))] == [gone]
    assert len(json.loads(command("received", "--search", "relatorio", "--json"))) == 2
    command("received", "--save", good, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == b"good"
    assert Event.objects.filter(kind="inbound.downloaded").count() == 1
    with pytest.raises(CommandError, match="File exists"):
        command("received", "--save", good, tmp_path / "copy")


def test_a_download_whose_worker_died_is_finished_in_quarantine(live):
    protocol = live.add_inbound(INSTITUTION, b"orphan")
    with Workers("receive", "quarantine"):
        file = wait_until(InboundFile.objects.filter(describe_at=None).first)
        InboundFile.objects.update(status="downloading", lease_token="dead", lease_expires_at=file.created_at)
        assert received(protocol).retry_count == 1


def test_a_file_that_one_login_may_not_receive_is_tried_with_its_sister(live, account):
    sister = add_account(name="sister", user="123450002.other", password="its-password", by="test")
    live.add_user("123450002.other", "its-password")
    protocol = live.add_inbound(INSTITUTION, b"answer")
    live.fail_next("download", 403)
    now = timezone.now()
    InboundFile.objects.create(protocol=protocol, account=account, available_at=now, status="queued", download_at=now)
    with Workers("receive"):
        assert received(protocol).account == sister


def test_one_institutions_downloads_hold_up_no_others(account, claims):
    other = add_account(name="other", user="543210001.operator", password="its-password", by="test")
    health.proved(other)
    downloader, now = Downloader(claims), timezone.now()
    for owner, protocols in [(account, range(1, 41)), (other, [41])]:
        due = {"account": owner, "available_at": now, "status": "queued", "download_at": now}
        InboundFile.objects.bulk_create(InboundFile(protocol=str(each), **due) for each in protocols)
        downloader.start_due()
    going = InboundFile.objects.filter(status="downloading")
    assert Counter(going.values_list("account__name", flat=True)) == {"main": 24, "other": 1}


def test_a_file_fetched_by_hand_is_handed_on_even_if_it_was_queued_already(account):
    now = timezone.now()
    columns = {"status": "queued", "download_at": now, "hand_on": False}
    file = InboundFile.objects.create(protocol="1", account=account, available_at=now, **columns)
    perform(FETCH, ids=[file.pk], by="operator")
    assert InboundFile.objects.get().hand_on
