import json

import pytest
from django.test import Client

from backoffice.models import Event
from sta_connector.variables import networks, origin
from tests.rig.console import LOGIN_PASSWORD, person
from tests.rig.site import Site

PROXY = {"REMOTE_ADDR": "127.0.0.9", "HTTP_X_FORWARDED_PROTO": "https"}
TRY_PRODUCTION = """
import json
from django.conf import settings
from django.core.management import call_command
from django.test import Client
call_command("check", deploy=True, fail_level="WARNING")
plain = Client(HTTP_HOST="localhost").get("/admin/")
print(json.dumps([settings.STA_TWO_STEP_REQUIRED, settings.ALLOWED_HOSTS[-1], plain["Location"]]))
"""


@pytest.fixture
def https_only(db, settings):
    settings.SECURE_SSL_REDIRECT = True
    settings.STA_TRUSTED_PROXIES = networks("127.0.0.8/30")


def test_production_passes_the_deployment_checks_and_knows_its_public_address(tmp_path, sim):
    variables = {"STA_PASSWORD_URL": sim.password_url, "STA_PUBLIC_URL": "HTTPS://STA.example.com:443/"}
    site = Site(tmp_path, sim.url, STA_ENVIRONMENT="production", **variables)
    checks, facts = site.run("shell", "-v0", "-c", TRY_PRODUCTION).stdout.splitlines()
    assert "no issues" in checks
    assert json.loads(facts) == [True, "sta.example.com", "https://sta.example.com/admin/"]


def test_plain_http_serves_probes_redirects_a_browser_and_refuses_the_rest(https_only, client):
    assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/admin/")] == [200, 200, 301]
    assert client.post("/admin/login/").status_code == 403
    for reply in (client.get("/api/v1/files"), client.post("/api/v1/files", b"content", "application/xml")):
        assert reply.status_code == 403 and "use HTTPS" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({}, 401),
        ({"REMOTE_ADDR": "::ffff:127.0.0.9"}, 401),
        ({"REMOTE_ADDR": "127.0.0.1"}, 403),
        ({"REMOTE_ADDR": "127.0.0.1", "HTTP_X_FORWARDED_FOR": "127.0.0.9", "wsgi.url_scheme": "https"}, 403),
        ({"HTTP_X_FORWARDED_PROTO": "https, http"}, 403),
    ],
)
def test_only_the_proxy_is_believed_about_tls(https_only, client, changes, status):
    assert client.get("/api/v1/files", **PROXY | changes).status_code == status


def test_a_proxy_that_is_not_trusted_is_told_so_instead_of_being_redirected(https_only, client):
    reply = client.get("/admin/", **PROXY | {"REMOTE_ADDR": "127.0.0.2"})
    assert reply.status_code == 403 and "127.0.0.2, which is not among STA_TRUSTED_PROXIES" in reply.text


@pytest.mark.parametrize(("peer", "kept"), [("127.0.0.1", "127.0.0.7"), ("127.0.0.2", "127.0.0.2")])
def test_the_trail_has_the_address_that_the_proxy_saw(db, peer, kept):
    client = Client(REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR="127.0.0.6, 127.0.0.7")
    client.post("/admin/login/", {"username": person("viewer").username, "password": LOGIN_PASSWORD})
    assert Event.objects.get(kind="user.login").data == {"address": kept}


@pytest.mark.parametrize("url", ["sta.example.com", "https://", "https://me:hush@sta.example.com", "https://sta:port"])
def test_a_public_address_must_be_a_web_address(url):
    with pytest.raises(ValueError):
        origin(url)
