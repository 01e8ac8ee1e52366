"""Every admin URL as each role. The URLs come from the site, so a new page is covered as soon as it exists."""

from datetime import date, time
from fnmatch import fnmatchcase

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group, Permission
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, reverse
from django.utils import timezone

from backoffice.alerts import Trouble, open_alert
from backoffice.models import Event, Preview
from backoffice.phrases import phrase
from config_overrides.overrides import change
from deadlines.models import SpecialDay
from deadlines.rules import Rule, add_deadline
from outbound.statuses import Cause
from retries.endpoints import save_endpoint, send_test
from retries.models import Endpoint
from sta_connector.api.tokens import create_token
from sta_connector.roles import install_roles
from tests.rig.console import confirm, failed, person, session
from tests.rig.site import PASSWORD

# The first pattern that matches a URL's name says who may use it, besides administrators.
EVERYONE = {"viewer", "operator", "approver"}
ALLOWED = {
    "retries_endpoint_*": set(),
    "auth_user_*": set(),
    "sta_connector_apitoken_*": set(),
    "*_changelist": EVERYONE,
    "*_change": EVERYONE,
    "*_export": EVERYONE,
    "*_receipt": EVERYONE,
    "*_content": {"operator", "approver"},
    "outbound_outboundfile_approve": {"approver"},
    "outbound_outboundfile_cancel": {"operator", "approver"},
    "outbound_*": {"operator"},
    "deadlines_*": {"operator"},
    "inbound_*": {"operator"},
    "retries_*": {"operator"},
    "backoffice_alert_acknowledge": {"operator"},
    "staws_*_pause": {"operator"},
    "staws_*_resume": {"operator"},
    "staws_account_rescan": {"operator"},
    "*": set(),
}
SECRET_CONTENT = b"only for those who may read content"


def pages():
    """The name, an address and the row of each page of each model."""
    for model, model_admin in admin.site._registry.items():
        row = model.objects.order_by("pk").first()
        for pattern in model_admin.get_urls():
            assert row, f"Give the `world` fixture a {model.__name__}, so that its pages are tried."
            arguments = [row.pk] * pattern.pattern.regex.groups
            yield pattern.name, reverse(f"admin:{pattern.name}", args=arguments), row


def everything_stored():
    quiet = {"Event", "Session", "Preview", "PreviewBatch"}
    return {m.__name__: list(m.objects.order_by("pk").values()) for m in apps.get_models() if m.__name__ not in quiet}


@pytest.fixture
def world(sim, account, queue, arrived):
    failed(queue(content=SECRET_CONTENT), Cause.INCONSISTENT, protocol="77", transmitted_at=timezone.now())
    arrived(body=SECRET_CONTENT, origin="77")
    open_alert("test", "", Trouble(phrase("Something is wrong.")))
    change(key="sta.max_transfers", text="4", by="test")
    endpoint = Endpoint(name="erp", kind="webhook", url="http://127.0.0.1:9/hook", topics=["alert"])
    save_endpoint(endpoint=endpoint, by="test")
    send_test(endpoint=endpoint, by="test")
    create_token(name="erp", owner=person("operator", "erp"), scopes=["read"], accounts=[account], by="test")
    rule = Rule(name="Balancete", schedule="day", number=5, shift="later", lag=1, time=time(18), warn_hours=24)
    add_deadline(account=account, file_type="4010", rule=rule, starts_on=None, by="test")
    SpecialDay.objects.create(day=date(2027, 1, 25), business=False, reason="A municipal holiday")


@pytest.mark.parametrize("role", ["nobody", "viewer", "operator", "approver", "administrator"])
def test_each_role_opens_its_own_pages_and_no_others(world, account, role):
    client = session(role)
    for name, url, _row in pages():
        allowed = role == "administrator" or role in next(v for k, v in ALLOWED.items() if fnmatchcase(name, k))
        for response in (client.get(url), client.post(url)):
            assert response.status_code in ({200, 302} if allowed else {403}), name
            body = response.getvalue()
            assert PASSWORD.encode() not in body and account.encrypted_password.encode() not in body, name
            assert role != "viewer" or SECRET_CONTENT not in body, name


def test_every_url_asks_a_stranger_to_log_in(world):
    session("viewer")
    plain = [each for each in admin.site.get_urls() if not isinstance(each, URLResolver) and each.name]
    site_wide = [reverse(f"admin:{each.name}") for each in plain if not each.pattern.regex.groups]
    for url in {*site_wide, *(url for _name, url, _row in pages())} - {"/admin/login/", "/admin/logout/"}:
        assert Client().post(url).url.startswith("/admin/login/"), url


@pytest.mark.parametrize("role", ["viewer", "administrator"])
def test_a_viewer_changes_nothing_and_no_change_lacks_an_event(world, role):
    client, changed = session(role), []
    before, last = everything_stored(), Event.objects.latest("id").pk
    for name, url, row in pages():
        with transaction.atomic():
            response = client.post(url, {"_selected_action": row.pk, "reason": "because"})
            if response.context and isinstance(response.context.get("preview"), Preview):
                confirm(client, response)
            if everything_stored() != before:
                changed.append(name)
                assert Event.objects.filter(pk__gt=last, by=role).exists(), name
            transaction.set_rollback(True)
    assert len(changed) >= 12 if role == "administrator" else changed == []


def test_migrate_takes_back_a_permission_that_a_role_should_not_have(db):
    viewer = Group.objects.get(name="viewer")
    viewer.permissions.add(Permission.objects.get(codename="download_outboundfile"))
    install_roles()
    assert all(each.codename.startswith("view_") for each in viewer.permissions.all())


def test_not_even_a_superuser_reaches_the_libraries_own_pages(admin_client):
    for page in ("django_q/schedule/add", "otp_totp/totpdevice", "otp_static/staticdevice", "axes/accessattempt"):
        assert admin_client.get(f"/admin/{page}/").status_code == 404
