import base64
import logging
import re
from datetime import timedelta

import pytest
import time_machine
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.core import serializers
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.test import Client
from django.utils import timezone
from django_otp.oath import totp
from django_otp.plugins.otp_static.models import StaticToken

from backoffice.admin.pages import url_of
from backoffice.models import Event
from outbound.models import OutboundFile
from sta_connector.dashboard.urls import urlpatterns as dashboard_urls
from sta_connector.logins.sessions import forget_expired_sessions
from tests.rig.console import LOGIN_PASSWORD, buttons, person, session, words

TWO_STEP = "/admin/two-step/"


@pytest.fixture(autouse=True)
def wait():
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield lambda **span: traveller.shift(timedelta(**span))


@pytest.fixture
def user(db):
    return person("operator")


@pytest.fixture
def required(settings):
    settings.STA_TWO_STEP_REQUIRED = True


def log_in(name="operator", password=LOGIN_PASSWORD, onward="/admin/", **headers):
    return Client(**headers).post(f"/admin/login/?next={onward}", {"username": name, "password": password}, follow=True)


def inside(page):
    return page.client.get("/admin/").status_code == 200


def shown(page):
    return re.search(r'class="secret">([^<]+)', page.text)[1].split()


def app_for(page):
    key = base64.b32decode("".join(shown(page)))
    return lambda: f"{totp(key):06}"


def enter(page, code):
    return page.client.post(page.wsgi_request.get_full_path(), {"code": code}, follow=True)


def kinds():
    return list(Event.objects.filter(subject="user:operator").order_by("pk").values_list("kind", flat=True))


@pytest.fixture
def enrolled(user, wait):
    page = session("operator").get(TWO_STEP)
    page.app = app_for(page)
    page.recovery = shown(enter(page, page.app()))
    wait(seconds=30)
    return page


def lock_out():
    for number, name in enumerate(["operator", "OPERATOR", " Operator ", "\uff4fperator", "operator\t"]):
        page = log_in(name, "wrong", REMOTE_ADDR=f"127.0.0.{number + 2}", HTTP_USER_AGENT=str(number))
    return page


def test_five_wrong_passwords_lock_a_name_however_it_is_typed_until_the_cool_off(user, wait):
    assert lock_out().status_code == 429
    wait(minutes=14)
    page = log_in()
    assert (page.status_code, "Too many wrong passwords" in words(page), inside(page)) == (429, True, False)
    assert inside(log_in(person("viewer").username))
    wait(minutes=2)
    assert inside(log_in(" Operator"))
    assert kinds().count("user.locked") == 1


def test_an_administrator_or_a_command_unlocks(user, command):
    administrator = session("administrator")
    lock_out()
    assert "Unlock" in buttons(administrator.get(url_of(user)))
    administrator.post(url_of(user, "unlock"))
    assert inside(log_in())
    lock_out()
    command("user", "unlock", "Operator")
    assert inside(log_in()) and kinds().count("user.unlocked") == 2
    with pytest.raises(CommandError, match="not locked out"):
        command("user", "unlock", "operator")


def test_a_password_typed_in_either_box_is_kept_nowhere(user, caplog):
    caplog.set_level(logging.INFO, "axes")
    assert [log_in("hush-hush", "hush-hush").status_code for _ in range(5)] == [200] * 4 + [429]
    log_in("operator", "hush-hush")
    stored = serializers.serialize("json", [*AccessAttempt.objects.all(), *Event.objects.all()])
    assert "hush" not in stored + caplog.text


def test_the_first_login_enrols_and_shows_the_recovery_codes_once(user, required):
    earlier, page = log_in(), log_in(onward="/admin/backoffice/alert/")
    assert "is wrong" in words(enter(page, app_for(earlier)()))
    code = app_for(page)()
    done = enter(page, f" {code[:3]} {code[3:]}")
    assert inside(page) and done.context["back"] == "/admin/backoffice/alert/"
    assert len(set(shown(done))) == 10 and "no-store" in done["Cache-Control"]
    later = page.client.get(TWO_STEP).text + serializers.serialize("json", StaticToken.objects.all())
    assert not any(each in later or each.replace("-", "") in later for each in shown(done))
    assert kinds() == ["user.enrolled", "user.login"]
    assert not inside(enter(earlier, app_for(earlier)()))


@pytest.mark.parametrize("because", ["required", "enrolled"])
def test_the_password_alone_opens_nothing_even_in_an_older_session(user, settings, request, because):
    older = [session("operator"), session("operator")]
    request.getfixturevalue(because)
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    upload = {"files": SimpleUploadedFile("a.xml", b"content")}
    assert older[0].post(url_of(OutboundFile, "add"), upload).status_code == 403
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 1000
    pages = ["/admin/", "/admin/password_change/", *(f"/admin/{each.pattern}" for each in dashboard_urls)]
    for client in (older[1], log_in().client):
        for url in pages:
            assert client.get(url).url.startswith("/admin/login/"), url
        assert client.post(url_of(OutboundFile, "add"), {"note": "x" * 2000}).status_code == 403


def test_each_code_works_once(enrolled, wait):
    for code in (enrolled.app(), enrolled.recovery[0].upper().replace("-", " ")):
        page = enter(log_in(onward="//127.0.0.2/"), code)
        assert page.redirect_chain == [("/admin/", 302)] and inside(page)
        assert not inside(enter(log_in(), code))
    assert kinds().count("user.recovered") == 1


def test_each_wrong_code_doubles_the_wait_whatever_the_session(enrolled, wait, command):
    for seconds in (0, 1, 2, 4):
        wait(seconds=seconds)
        assert "is wrong, or" in words(enter(log_in(), "000000"))
    page = enter(log_in(), enrolled.app())
    assert "Wait 8 s" in words(page) and not inside(page) and kinds().count("user.wrong_code") == 4
    command("user", "unlock", "operator")
    assert inside(enter(page, enrolled.app()))


def test_a_waiting_login_lapses_with_time_or_a_new_password(enrolled, user, wait):
    page = log_in()
    wait(minutes=11)
    assert not inside(enter(page, enrolled.app()))
    page = log_in()
    user.set_password("another long password")
    user.save()
    assert not inside(enter(page, enrolled.app()))


def test_new_recovery_codes_take_a_code_and_replace_the_old(enrolled, wait):
    assert "is wrong" in words(enter(enrolled, "nonsense"))
    fresh = shown(enter(enrolled, enrolled.app()))
    assert not inside(enter(log_in(), enrolled.recovery[0]))
    wait(seconds=2)
    assert inside(enter(log_in(), fresh[0]))


@pytest.mark.parametrize("way", ["page", "command"])
def test_a_reset_ends_sessions_and_leads_to_a_new_enrolment(enrolled, user, settings, command, way):
    assert inside(enrolled)
    if way == "page":
        session("administrator").post(url_of(user, "reset_two_step"))
    else:
        command("user", "reset-two-step", "operator", "--reason", "lost phone")
    assert not inside(enrolled) and "user.two_step_reset" in kinds() and not StaticToken.objects.exists()
    settings.STA_TWO_STEP_REQUIRED = True
    assert "Scan this" in words(log_in())


def test_only_expired_sessions_are_cleared(user, wait):
    log_in()
    wait(days=15)
    page = log_in()
    forget_expired_sessions()
    assert Session.objects.count() == 1 and inside(page)
