from django.contrib.auth.models import User

from backoffice.admin.pages import url_of
from backoffice.models import Event
from tests.rig.console import LOGIN_PASSWORD, person, session, words


def trail():
    return list(Event.objects.order_by("id").values_list("kind", flat=True))


def test_a_new_user_logs_in_with_their_role(administrator, client):
    form = {"username": "night.shift", "password": "123", "roles": ["operator"]}
    assert "too short" in words(administrator.post(url_of(User, "add"), form))
    form["password"] = LOGIN_PASSWORD
    administrator.post(url_of(User, "add"), form)
    assert "exists already" in words(administrator.post(url_of(User, "add"), form | {"username": "Night.Shift"}))
    client.post("/admin/login/", form)
    assert client.get("/admin/outbound/outboundfile/add/").status_code == 200


def test_a_change_of_role_holds_at_once_and_is_on_record(administrator, operator):
    user = User.objects.get(username="operator")
    administrator.post(url_of(user, "access"), {"roles": ["viewer"], "active": "on"})
    assert operator.get("/admin/outbound/outboundfile/add/").status_code == 403
    assert "Roles: Viewer; before: Operator" in Event.objects.get(kind="user.changed", by="administrator").message
    administrator.post(url_of(user, "access"), {"roles": ["viewer"]})
    assert operator.get("/admin/outbound/outboundfile/").status_code == 302


def test_a_demoted_superuser_keeps_nothing(administrator, admin_user, admin_client):
    administrator.post(url_of(admin_user, "access"), {"roles": ["viewer"], "active": "on"})
    assert admin_client.get(url_of(User, "changelist")).status_code == 403


def test_an_administrator_cannot_lock_themselves_out(administrator):
    response = administrator.post(url_of(User.objects.get(), "access"), {"roles": ["viewer"], "active": "on"})
    assert "cannot take away your own access" in words(response)


def test_resetting_a_password_ends_the_users_sessions(administrator, operator):
    administrator.post(url_of(User.objects.get(username="operator"), "password"), {"password": "another long one"})
    assert operator.get("/admin/outbound/outboundfile/").status_code == 302
    assert trail()[-1] == "user.password"


def test_logins_are_on_record_but_a_mistyped_password_is_not(client, db):
    person("viewer")
    for name, password in [(LOGIN_PASSWORD, "viewer"), ("viewer", "wrong"), ("viewer", LOGIN_PASSWORD)]:
        client.post("/admin/login/", {"username": name, "password": password})
    new = dict.fromkeys(["new_password1", "new_password2"], "another long one")
    client.post("/admin/password_change/", {"old_password": LOGIN_PASSWORD, **new})
    client.post("/admin/logout/")
    assert trail() == ["user.refused", "user.login", "user.password", "user.logout"]
    assert LOGIN_PASSWORD not in str(list(Event.objects.values()))
    assert "viewer logged in" in words(session("approver").get(url_of(Event, "changelist")))


def test_changing_ones_password_and_logging_out_look_like_the_other_pages(operator):
    assert 'class="card task"' in operator.get("/admin/password_change/").text
    assert 'class="btn primary" href="/admin/"' in operator.post("/admin/logout/").text


def test_djangos_own_user_commands_are_on_record(command, monkeypatch):
    command("createsuperuser", "--no-input", "--username", "first", "--email", "first@example.com")
    monkeypatch.setattr("getpass.getpass", lambda prompt: "a long enough password")
    command("changepassword", "first")
    assert User.objects.get().check_password("a long enough password")
    trail = Event.objects.filter(subject="user:first", by__startswith="cli:").order_by("id")
    assert [each.kind for each in trail] == ["user.added", "user.password"]
