import io
import signal

import pytest
from django.core.management.base import CommandError
from django.db.models.functions import Now

from backoffice.encryption import decrypt, encrypt
from backoffice.models import Alert, Event
from backoffice.phrases import verbatim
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
    live.fail_next("expiry", 503, skip=1)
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


def test_a_password_service_that_is_out_of_reach_holds_nothing(sim, account, command):
    sim.fail_next("any", "html", times=10)
    with pytest.raises(CommandError, match="stays as it was"):
        command("account", "rotate")
    assert works(sim) == PASSWORD


@pytest.mark.parametrize("call", ["expiry", "password"])
def test_rotation_does_not_try_a_refused_password_again(sim, account, command, call):
    sim.fail_next(call, 401)
    for _ in range(2):
        with pytest.raises(CommandError):
            command("account", "rotate")
    finish_rotations()
    assert (Account.objects.get().state, sim.ledger()["requests"]["expiry"]) == ("halted", 1)


def test_a_late_refusal_of_the_old_password_halts_nothing(sim, account):
    sim.add_user(USER, "Taken@123")
    Account.objects.update(encrypted_next_password=encrypt("Taken@123"), rotation_due_at=Now())
    health.halt(account, verbatim("A request that was under way got a 401."))
    finish_rotations()
    assert (works(sim), Alert.objects.open().count()) == ("Taken@123", 0)


@pytest.mark.parametrize("arrives_late", [False, True])
def test_a_refused_password_is_not_tried_at_every_turn(sim, account, arrives_late):
    Account.objects.update(encrypted_next_password=encrypt("Astray@123"))
    sim.fail_next("expiry", 503, skip=1)
    for turn in range(3):
        if turn == 1 and arrives_late:
            sim.add_user(USER, "Astray@123")
            sim.fail_next("expiry", 503, skip=1)
        Account.objects.update(rotation_due_at=Now())
        finish_rotations()
    assert (works(sim), sim.ledger()["refused_logins"]) == ("Astray@123", 1 + arrives_late)


def test_a_paused_accounts_password_is_not_changed(sim, account, command):
    command("account", "pause", "--reason", "audit")
    with pytest.raises(CommandError, match="paused account makes no request"):
        command("account", "rotate")
    assert works(sim) == PASSWORD and not any(sim.ledger()["requests"].values())
