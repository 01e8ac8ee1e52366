import hashlib
import json
import os
from datetime import timedelta

import pytest
from django.utils import timezone

from backoffice.phrases import Refusal
from inbound.callbacks import hand_on, send_callback
from inbound.models import InboundFile, ProcessedProtocol
from retries.endpoints import remove_endpoint, save_endpoint
from retries.models import Endpoint, RetryItem
from staws.accounts import add_account
from tests.rig.site import INSTITUTION, wait_until
from tests.rig.workers import Workers


def delivered(count):
    wait_until(lambda: RetryItem.objects.filter(state="done").count() == count)


def test_a_file_goes_signed_to_the_endpoints_that_own_it(live, account, receiver, command):
    courts, credit = receiver("callback", systems=["jud"]), receiver("callback", file_types=["r346"], account=account)
    command("account", "receive", "--all")
    order = live.add_inbound(INSTITUTION, b"order", file_type="AJUD301", name="ordem.xml")
    answer = live.add_inbound(INSTITUTION, b"answer", file_type="ASCR346")
    with Workers("receive", "deliver"):
        delivered(2)
    [message] = courts.messages()
    data = message["data"]
    assert (message["type"], data["protocol"], data["file_name"]) == ("file.received", order, "ordem.xml")
    assert data["checksum"] == hashlib.sha256(b"order").hexdigest()
    assert data["content_url"] == f"http://localhost:8000/api/v1/received/{data['id']}/content"
    assert [each["data"]["protocol"] for each in credit.messages()] == [answer]


def test_files_from_before_the_choice_are_handed_on_only_if_asked(live, receiver, command):
    owner, yesterday = receiver("callback"), timezone.now() - timedelta(days=1)
    unasked = live.add_inbound(INSTITUTION, b"old order", file_type="AJUD301", available_at=yesterday)
    asked = live.add_inbound(INSTITUTION, b"old answer", file_type="ASCR346", available_at=yesterday)
    command("account", "receive", "--system", "JUD")
    with Workers("receive", "deliver"):
        wait_until(ProcessedProtocol.objects.filter(pk=unasked).exists)
        assert not RetryItem.objects.exists()
        command("account", "receive", "--all", "--hand-on-earlier")
        delivered(1)
        command("received", "--hand-on", unasked)
        delivered(2)
    assert [each["data"]["protocol"] for each in owner.messages()] == [asked, unasked]


def test_widening_the_choice_keeps_the_callback_of_a_file_not_yet_listed(live, receiver, command):
    owner = receiver("callback")
    command("account", "receive", "--system", "JUD")
    protocol = live.add_inbound(INSTITUTION, b"order", file_type="AJUD301")
    command("account", "receive", "--all")
    with Workers("receive", "deliver"):
        delivered(1)
    assert owner.messages()[0]["data"]["protocol"] == protocol


def test_a_folder_gets_the_file_under_its_protocol_once_the_folder_is_there(live, command, tmp_path):
    folder = tmp_path / "inbox"
    save_endpoint(endpoint=Endpoint(name="folder", kind="callback", folder=str(folder)), by="administrator")
    command("account", "receive", "--all")
    protocol = live.add_inbound(INSTITUTION, b"content", name="../escape.txt")
    with Workers("receive", "deliver"):
        wait_until(RetryItem.objects.filter(last_error__contains="No such file").exists)
        long_ago = timezone.now() - timedelta(days=2000)
        InboundFile.objects.update(created_at=long_ago, updated_at=long_ago)
        assert "Removed 0 inbound files" in command("prune")  # the callback still needs it
        folder.mkdir()
        delivered(1)
    assert sorted(path.name for path in folder.iterdir()) == [protocol, f"{protocol}.json"]
    assert (folder / protocol).read_bytes() == b"content"
    assert json.loads((folder / f"{protocol}.json").read_text())["data"]["file_name"] == "../escape.txt"


def test_a_callback_gets_its_accounts_file_although_a_sister_account_listed_it_first(account, receiver):
    sister = add_account(name="sister", user="123450002.other", password="its-password", by="test")
    stranger = add_account(name="stranger", user="999990001.other", password="its-password", by="test")
    ours, _ = receiver("callback", account=account), receiver("callback", account=stranger)
    hand_on([InboundFile.objects.create(protocol="1", account=sister, available_at=timezone.now())])
    assert RetryItem.objects.get().lane == ours.endpoint.lane


def test_a_retired_callback_can_be_removed_and_then_holds_nothing_back(account, receiver):
    endpoint = receiver("callback").endpoint
    file = InboundFile.objects.create(protocol="1", account=account, available_at=timezone.now())
    hand_on([file])
    with pytest.raises(Refusal, match="Disable"):
        remove_endpoint(endpoint=endpoint, by="administrator")
    Endpoint.objects.update(enabled=False)
    remove_endpoint(endpoint=endpoint, by="administrator")
    assert (hand_on([file]), RetryItem.objects.get().state) == (set(), "discarded")


def test_a_copy_that_hangs_is_given_up(account, configure, tmp_path):
    configure({"delivery.timeout_seconds": 0.1})
    save_endpoint(endpoint=Endpoint(name="folder", kind="callback", folder=str(tmp_path)), by="administrator")
    file = InboundFile.objects.create(protocol="1", account=account, available_at=timezone.now())
    file.path.parent.mkdir(parents=True)
    os.mkfifo(file.path)  # opening it blocks, as on a mount that hangs
    hand_on([file])
    with pytest.raises(Refusal, match="in time"):
        send_callback(RetryItem.objects.get())
    file.path.write_bytes(b"")
