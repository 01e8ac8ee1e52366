import io
import json

import pytest
from django.utils import timezone

from backoffice.encryption import decrypt
from backoffice.models import Event
from staws.models import Account, FileType


@pytest.fixture
def typed(monkeypatch):
    return lambda text: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8"))


@pytest.mark.parametrize("user", ["123450001.name", "12345/0001.name", " 12345 / 0001 . name "])
@pytest.mark.parametrize("ending", ["", "\r\n"])
def test_an_account_is_added_as_typed_and_its_password_is_kept_secret(command, typed, user, ending):
    typed(f"se:nha ç#1{ending}")
    output = command("account", "add", "main", "--user", user, "--password-stdin")
    account = Account.objects.get()
    assert (account.user, account.institution_id) == ("123450001.name", "12345")
    assert decrypt(account.encrypted_password) == "se:nha ç#1"
    assert "in simulator" in output
    assert "se:nha" not in f"{output}{command('account', 'list', '--json')}{vars(account)}{Event.objects.values()}"


@pytest.mark.parametrize(
    ("name", "user", "password", "cause"),
    [
        ("other", "name", "secret", "not a Sisbacen user"),
        ("other", "12345/0001", "secret", "not a Sisbacen user"),
        ("a/b", "123450002.name", "secret", "An account's name"),
        ("other", "123450002.name", "\n", "password is empty"),
        ("AÇÃO", "123450002.name", "secret", "exists already"),
        ("other", "12345/0001.NAME", "secret", "exists already"),
    ],
)
def test_a_bad_account_is_refused(command, refused, typed, name, user, password, cause):
    typed("secret")
    command("account", "add", "ac\u0327a\u0303o", "--user", "123450001.name", "--password-stdin")
    typed(password)
    assert cause in refused("account", "add", name, "--user", user, "--password-stdin")
    assert Account.objects.get().name == "ação"


def test_without_a_terminal_the_password_is_not_asked_for(refused, typed):
    typed("secret")
    assert "--password-stdin" in refused("account", "add", "main", "--user", "123450001.name")


def test_only_a_new_password_lifts_a_halt(command, refused, typed, account):
    Account.objects.update(halted_at=timezone.now())
    assert "Replace its password" in refused("account", "resume")
    typed("new-password\n")
    command("account", "password", "--password-stdin")
    account.refresh_from_db()
    assert (account.state, decrypt(account.encrypted_password)) == ("untested", "new-password")


@pytest.mark.parametrize(("noun", "name"), [("account", "Main"), ("type", "4010"), ("type", "anew001")])
def test_a_pause_needs_a_reason_and_lasts_until_resumed(command, refused, account, noun, name):
    assert "Give a reason" in refused(noun, "pause", name)
    assert "is not paused" in refused(noun, "resume", name)
    assert ("check its spelling" in command(noun, "pause", name, "--reason", "year end")) == (name == "anew001")
    assert "paused already" in refused(noun, "pause", name, "--reason", "again")
    assert "year end" in command(noun, "list")
    command(noun, "resume", name)
    assert "year end" not in command(noun, "list")
    assert Event.objects.get(kind__endswith=".paused").reason == "year end"


def test_known_types_are_listed(command):
    rows = {row["name"]: (row["code"], row["system"]) for row in json.loads(command("type", "list", "--json"))}
    assert (rows["ACOS010"], rows["ARQTEST"]) == (("4010", "COS"), ("TEST", ""))
    assert len(rows) == FileType.objects.count()
