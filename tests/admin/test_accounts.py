import re

from backoffice.admin.pages import url_of
from backoffice.models import Event
from staws import budget, health
from staws.accounts import set_password
from staws.models import Account, FileType
from tests.rig.console import words
from tests.rig.site import INSTITUTION, PASSWORD


def try_login(client, account):
    return words(client.post(url_of(account, "test"), follow=True))


def test_an_administrator_adds_an_account_and_tests_its_login(administrator, sim):
    form = {"name": "main", "user": "12345", "password": PASSWORD}
    refused = administrator.post(url_of(Account, "add"), form)
    assert "is not a Sisbacen user" in words(refused)
    assert PASSWORD not in refused.text
    administrator.post(url_of(Account, "add"), form | {"user": "12345/0001.operator"})
    for _ in range(2):
        assert "STA accepted the login" in try_login(administrator, Account.objects.get())
    assert budget.spent_by_institution() == {INSTITUTION: 2}
    assert Account.objects.get().state == "active"


def test_a_refused_password_halts_the_account_and_is_not_tried_again(administrator, sim, account):
    set_password(account=account, password="wrong", by="test")
    assert "STA refused the user or the password" in try_login(administrator, account)
    requests = sim.ledger()["requests"]
    assert "it is not tried again" in try_login(administrator, account)
    assert sim.ledger()["requests"] == requests
    administrator.post(url_of(account, "password"), {"password": PASSWORD})
    assert "STA accepted the login" in try_login(administrator, account)


def test_a_login_is_not_tested_beside_a_probe_past_the_budget_or_during_a_rotation(administrator, sim, account):
    assert health.claim_probe(account)
    assert "testing this login itself" in try_login(administrator, account)
    while budget.spend(INSTITUTION, budget.Purpose.RESUME):
        pass
    assert "queries are spent" in try_login(administrator, account)
    Account.objects.update(encrypted_next_password=account.encrypted_password)
    assert "being changed at BCB" in try_login(administrator, account)
    assert not any(sim.ledger()["requests"].values())


def test_an_outage_does_not_halt_the_account(administrator, sim, account):
    sim.fail_next("any", 503)
    assert "cannot reach STA" in try_login(administrator, account)
    assert Account.objects.get().state == "waiting"


def test_pausing_takes_a_reason_and_shows_who_and_why(operator, account):
    for target in (account, FileType.objects.get(name="ACOS010")):
        assert "This field is required" in words(operator.post(url_of(target, "pause")))
        page = words(operator.post(url_of(target, "pause"), {"reason": "layout change"}, follow=True))
        assert f"{target} was paused by operator" in page
        operator.post(url_of(target, "resume"))
        target.refresh_from_db()
        assert target.paused_at is None


def test_a_types_policy_is_changed_on_record(administrator):
    administrator.post(url_of(FileType, "add"), {"name": " acam156 ", "ordered": "on", "needs_approval": "on"})
    kind = FileType.objects.get(name="ACAM156", system="CAM", needs_approval=True)
    administrator.post(url_of(kind, "edit"), {"system": "cam", "ordered": "on", "final_state": "20"})
    assert Event.objects.get(kind="filetype.changed").data == {
        "needs_approval": [True, False],
        "final_state": [None, 20],
    }


def test_a_stale_form_does_not_turn_approval_off(administrator):
    edit = url_of(FileType.objects.get(name="ACOS010"), "edit")

    def opened():
        return {"version": re.search('name="version" value="(.*?)"', administrator.get(edit).text)[1]}

    first, second = opened(), opened()
    administrator.post(edit, first | {"needs_approval": "on"})
    assert "Someone changed this" in words(administrator.post(edit, second | {"compress": "on"}, follow=True))
    assert FileType.objects.values_list("needs_approval", "compress").get(name="ACOS010") == (True, False)


def test_no_type_takes_over_anothers_name_or_code(administrator):
    add = url_of(FileType, "add")
    assert "listed already" in words(administrator.post(add, {"name": "4010"}))
    assert "Another type has ACOS010" in words(administrator.post(add, {"name": "ANEW001", "code": "acos010"}))
    assert not FileType.objects.filter(name__in=["4010", "ANEW001"]).exists()


def test_the_web_refuses_a_database_of_another_environment(operator, account, settings):
    settings.STA_ENVIRONMENT = "production"
    response = operator.get(url_of(account))
    assert (response.status_code, "belongs to simulator" in response.text) == (503, True)


def test_each_environment_has_its_banner_even_before_login(client, db, settings):
    for name in ("simulator", "homologation", "production"):
        settings.STA_ENVIRONMENT = name
        assert f"{name.title()}:" in words(client.get("/admin/login/"))
