import io
import signal

import pytest
from django.core.management.base import CommandError
from django.db.models.functions import Now

from backoffice.encryption import decrypt, encrypt
from backoffice.models import Alert, Event
from outbound.models import OutboundFile
from staws import health
from staws.models import Account
from staws.passwords import finish_rotations, watch_passwords
from tests.rig.site import PASSWORD, USER, wait_until
from tests.rig.workers import Workers


def works(sim):
    account = Account.objects.get()
    assert (account.encrypted_next_password, account.halted_at) == ("", None)
    assert decrypt(account.encrypted_password) == sim.password_of(USER)
    assert not Event.objects.filter(message__contains=sim.password_of(USER)).exists()
    return sim.password_of(USER)


@pytest.mark.parametrize("rule", ["nine_mixed", "six_to_eight"])
def test_rotation_suits_either_of_bcbs_known_rules(sim, account, command, rule):
    sim.configure(password_rule=rule)
    command("account", "rotate")
    assert works(sim) != PASSWORD


@pytest.mark.parametrize("fault", ["lose_reply", "cut", "html", 503])
def test_rotation_ends_with_a_working_login_whatever_became_of_the_request(sim, account, command, fault):
    sim.configure(lock_after=2)
    sim.fail_next("password", fault)
    command("account", "rotate")
    assert works(sim) != PASSWORD


def test_a_chosen_password_that_bcb_declines_leaves_the_old_one(sim, account, command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"abc\r\n")))
    with pytest.raises(CommandError, match="stays as it was"):
        command("account", "rotate", "--password-stdin")
    assert works(sim) == PASSWORD


def test_work_is_held_while_a_change_is_in_doubt_and_resumes_after_it(live, account, command, queue):
    live.fail_next("password", "lose_reply")
    live.fail_next("expiry", 503)
    with pytest.raises(CommandError, match="the workers will finish it"):
        command("account", "rotate")
    queue()
    assert health.standings()[account.pk][:2] == (False, False)
    with Workers():
        wait_until(OutboundFile.objects.filter(status="completed").exists)
    assert works(live) != PASSWORD
    assert live.ledger()["refused_logins"] == 0


def test_when_neither_password_works_the_account_halts(sim, account):
    Account.objects.update(encrypted_next_password=encrypt("Never@sent1"), rotation_due_at=Now())
    sim.add_user(USER, "changed-by-a-colleague")
    finish_rotations()
    finish_rotations()
    assert (Account.objects.get().state, sim.ledger()["refused_logins"]) == ("halted", 2)


@pytest.mark.once
def test_a_rotation_killed_halfway_is_finished_by_the_workers(site, sim):
    site.run("config", "set", "sta.timeout_seconds", "0.5")
    sim.configure(stall_seconds=0.3)
    sim.fail_next("password", "stall")
    rotation = site.start("account", "rotate")
    wait_until(lambda: sim.ledger()["requests"].get("password"))
    rotation.send_signal(signal.SIGKILL)
    assert site.json("account", "list")[0]["state"] == "rotating"
    site.start("qcluster")
    (site.folder / "file.xml").write_text("after the rotation")
    site.run("submit", "--type", "ACOS010", "--wait", "file.xml")
    assert sim.password_of(USER) != PASSWORD


def test_expiry_is_checked_daily_and_nothing_rotates_by_default(sim, account):
    sim.configure(password_days=3)
    sim.add_user(USER, PASSWORD)
    health.proved(account)
    watch_passwords()
    watch_passwords()
    assert Alert.objects.open().get().kind == "password.expiring"
    assert (sim.ledger()["requests"]["expiry"], works(sim)) == (1, PASSWORD)


def test_the_schedule_rotates_once_when_it_is_on(sim, account, configure):
    configure({"password.rotate_days": 5})
    sim.configure(password_days=3)
    sim.add_user(USER, PASSWORD)
    for _ in range(2):
        health.proved(Account.objects.get())
        watch_passwords()
    assert works(sim) != PASSWORD
    assert sim.ledger()["requests"]["password"] == 1
