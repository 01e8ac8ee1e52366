import io
import json
import socketserver
import threading

import pytest
from django.core.management import call_command
from django.core.management.base import CommandError
from django.db.migrations.recorder import MigrationRecorder

from outbound.models import OutboundFile
from sta_connector.doctor.round_trip import round_trip
from tests.rig.site import PASSWORD, USER


def failures():
    output = io.StringIO()
    with pytest.raises(CommandError, match="Checks failed"):
        call_command("doctor", "--json", stdout=output)
    return {each["check"]: each["mend"] for each in json.loads(output.getvalue()) if not each["ok"]}


def test_a_new_installation_is_told_each_step(db):
    found = failures()
    assert [word in found[check] for check, word in STEPS.items()] == [True] * len(STEPS)


STEPS = {"workers": "serve", "login": "account add", "admin": "createsuperuser", "alerts": "alerts.recipients"}


def test_a_refused_password_is_tried_once_however_often_the_doctor_runs(sim, account):
    sim.add_user(USER, "changed-elsewhere")
    assert "account password main" in failures()["login"]
    assert "account password main" in failures()["login"]
    assert sim.ledger()["refused_logins"] == 1


def test_a_wrong_clock_an_old_password_and_missing_content(sim, queue):
    queue().path.unlink()
    sim.configure(password_days=5)
    sim.add_user(USER, PASSWORD)
    sim.advance(600)
    found = failures()
    assert "login" not in found
    assert ("NTP" in found["clock"], "rotate" in found["password"], "STA_DATA_DIR" in found["storage"]) == (True,) * 3


class NotTls(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(65536)
        self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")


def test_a_failed_handshake_points_to_the_ca_bundle(account, settings):
    with socketserver.TCPServer(("127.0.0.1", 0), NotTls) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        settings.STA_URL = f"https://127.0.0.1:{server.server_address[1]}/staws"
        assert "REQUESTS_CA_BUNDLE" in failures()["tls"]


def test_a_database_of_another_environment(account, settings):
    settings.STA_ENVIRONMENT = "homologation"
    assert list(failures()) == ["database"]


def test_probes(account, client, settings):
    assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 401]
    settings.STA_ENVIRONMENT = "homologation"
    assert [client.get(path, headers={"Host": "pod.invalid"}).status_code for path in ("/healthz", "/readyz")] == [
        200,
        503,
    ]


def test_a_round_trip_does_not_wait_on_a_paused_account(account, command):
    command("account", "pause", "--reason", "Maintenance")
    account.refresh_from_db()
    assert "paused" in round_trip(account, by="test", seconds=0).found
    assert not OutboundFile.objects.exists()


def test_serve_refuses_a_database_with_migrations_to_apply(command):
    MigrationRecorder.Migration.objects.filter(app="sta_connector").delete()
    with pytest.raises(CommandError, match="Run `migrate`"):
        command("serve", "--web-workers", 0)
