"""Failures of the link and of the login, for which no file pays."""

from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from backoffice.models import Alert, Event
from backoffice.run import Interrupted, Run
from outbound.statuses import Status
from staws import health
from staws.accounts import set_password
from staws.client import Client
from staws.link import Links
from staws.models import Account
from tests.rig.files import reaches, until
from tests.rig.site import PASSWORD, USER, wait_until
from tests.rig.workers import Workers

TYPES = ["ACOS010", "ACOS016", "ASCR340", "ALIM261"]


@pytest.mark.parametrize("body", ["xml", "html", "empty"])
def test_a_wrong_password_is_tried_once_and_a_new_one_resumes(live, queue, account, alerts, body):
    live.configure(unauthorized_body=body, lock_after=2)
    set_password(account=account, password="wrong", by="operator")
    files = [queue(file_type=name) for name in TYPES]
    with Workers("upload", "follow"), Workers("upload"):
        assert wait_until(alerts) == ["account.halted"]
        set_password(account=account, password=PASSWORD, by="operator")
        assert [reaches(file, Status.COMPLETED).retry_count for file in files] == [0] * len(files)
    assert (live.ledger()["refused_logins"], alerts()) == (1, [])


@pytest.mark.parametrize("status", [401, 400, 403])
def test_a_password_that_expires_in_mid_flow_fails_no_file(live, queue, alerts, status):
    live.options.expired_password = status
    with Workers("upload"):
        reaches(queue(), Status.UPLOADED)
        live.advance(100 * 86400)
        file, behind = queue(), queue()
        assert wait_until(alerts) == ["account.halted"]
    assert [reaches(each, Status.PENDING).retry_count for each in (file, behind)] == [0, 0]
    # Only a probe tells a 400 or a 403 from a refusal of the file.
    assert live.ledger()["refused_logins"] == (1 if status == 401 else 2)


def test_a_password_changed_behind_our_back_is_tried_once(live, queue, alerts):
    Account.objects.update(proved_at=timezone.now() - timedelta(minutes=5))
    live.add_user(USER, "changed-elsewhere")
    for name in TYPES:
        queue(file_type=name)
    with Workers("upload", "follow"):
        wait_until(alerts)
    assert live.ledger()["refused_logins"] == 1


def test_a_long_outage_fails_no_file_alerts_once_and_drains_by_itself(live, queue, configure, alerts):
    configure({"retry.max_retries": 1})
    with Workers("upload"):
        reaches(queue(), Status.UPLOADED)
        live.options.outage = True
        files = [queue(file_type=name) for name in TYPES]
        wait_until(Account.objects.exclude(down_since=None).exists)
        Account.objects.update(down_since=timezone.now() - timedelta(hours=1))
        health.watch_outages()
        health.watch_outages()
        assert alerts() == ["account.outage"]
        for file in files:
            reaches(file, Status.PENDING)
        live.options.outage = False
        Account.objects.update(probe_at=None)  # the next probe is up to a minute away
        assert [reaches(file, Status.UPLOADED).retry_count for file in files] == [0] * len(files)
    health.watch_outages()
    assert (alerts(), Alert.objects.count()) == ([], 1)


@pytest.mark.parametrize(("call", "fault"), [("protocol", "throttle"), ("upload", 429)])
def test_throttling_makes_the_account_wait(live, queue, call, fault):
    live.fail_next(call, fault)
    file = queue()
    with Workers("upload"):
        wait_until(
            Account.objects.filter(probe_at__gt=timezone.now() + timedelta(seconds=5), trouble__isnull=False).exists
        )
        until(file, lambda file: file.status == Status.PENDING)
        Account.objects.update(probe_at=None)
        assert reaches(file, Status.UPLOADED).retry_count == 0


def test_a_logins_first_proof_is_on_record_and_ends_the_time_that_it_stood_still(live):
    with Workers("receive"):
        wait_until(Event.objects.filter(kind="account.connected").exists)
    assert Account.objects.get().resumed_at


def test_a_refused_password_is_not_tried_again_though_the_halt_could_not_be_written(live, account):
    health.proved(account)
    links = Links(Run(seconds=1))
    link = links.ready()[account.pk]
    live.add_user(USER, "changed-elsewhere")

    def database_away(execute, sql, *rest):
        if "halted_at" in sql and sql.startswith("UPDATE"):
            raise OperationalError
        return execute(sql, *rest)

    with connection.execute_wrapper(database_away), pytest.raises(OperationalError):
        link.call(Client.probe)
    links.refresh(force=True)
    with pytest.raises(Interrupted):
        link.call(Client.probe)
    assert (live.ledger()["refused_logins"], Account.objects.get().state) == (1, Account.State.HALTED)
