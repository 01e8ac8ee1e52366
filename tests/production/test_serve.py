"""The whole product behind its real web server."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.postgres import free_port
from tests.rig.site import PASSWORD, wait_until

MIB = 1024 * 1024


def answers(url):
    try:
        return requests.get(url, timeout=10).ok
    except requests.ConnectionError:
        return False


def serve(site, **variables):
    port = free_port()
    server = site.start("serve", "--port", port, "--web-workers", 1, **variables)
    server.port, server.url = port, f"http://127.0.0.1:{port}"
    wait_until(lambda: answers(f"{server.url}/readyz"), what=server.log.read_text)
    return server


def bearer(site):
    script = """from django.core.management import call_command as run
run("createsuperuser", "--noinput", "--username", "service", "--email", "service@example.com")
run("token", "add", "tests", "--owner", "service", "--allow", "read,submit,control,download")"""
    return {"Authorization": f"Bearer {site.run('shell', '--command', script).stdout.split()[-1]}"}


def files(server, headers):
    return requests.get(f"{server.url}/api/v1/files", headers=headers).json()["items"]


def processes_of(server):
    """Every live process that it started, however deep."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent, _group, session = stat.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(session) == server.pid and state != "Z":
            found.append((int(stat.parent.name), int(parent)))
    return found


def raw_post(server, headers, body):
    """Send less than was announced, and return the reply's status."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
        head = "".join(f"{name}: {value}\r\n" for name, value in {"Host": "127.0.0.1", **headers}.items())
        query = "type=ACOS010" + ("" if "Content-Type" in headers else "&name=a.xml")
        connection.sendall(f"POST /api/v1/files?{query} HTTP/1.1\r\n{head}\r\n".encode() + body)
        if body:
            connection.shutdown(socket.SHUT_WR)
        return int(connection.recv(4096).split()[1])


def test_a_filing_through_the_api_with_metrics_logs_the_doctor_and_schemathesis(site, sim):
    headers = bearer(site)
    server = serve(site, STA_METRICS_TOKEN="metrics-token", STA_LOG_FORMAT="json")
    body = os.urandom(3 * MIB)
    made = requests.post(f"{server.url}/api/v1/files?type=4010&name=dados.bin", body, headers=headers).json()
    url = f"{server.url}/api/v1/files/{made['files'][0]['id']}"
    wait_until(lambda: requests.get(url, headers=headers).json()["status"] == "completed")
    protocol = requests.get(url, headers=headers).json()["protocol"]
    assert sim.content(protocol) == body

    assert requests.get(f"{server.url}/metrics").status_code == 401
    text = requests.get(f"{server.url}/metrics", headers={"Authorization": "Bearer metrics-token"}).text
    samples = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert [samples[key] for key in [("sta_outbound_files", "completed"), ("sta_job_up", "upload")]] == [1, 1]
    assert samples["sta_backlog_files",] == 0

    findings = json.loads(site.run("doctor", "--round-trip", "--json", "--seconds", 40, check=False).stdout)
    assert {each["check"] for each in findings if not each["ok"]} - {"storage"} == {"alerts"}
    assert "with the same content" in findings[-1]["found"]

    assert raw_post(server, {"Bad Header": "for gunicorn to log"}, b"") == 400
    check_with_schemathesis(site, server, headers)

    log = server.log.read_text()
    lines = [json.loads(line) for line in log.splitlines()[1:]]
    assert [each for each in lines if (each.get("file"), each.get("protocol")) == ("dados.bin", protocol)]
    assert not [secret for secret in (PASSWORD, headers["Authorization"][7:], "metrics-token") if secret in log]


@pytest.mark.once
def test_uploads_are_refused_unread_or_when_cut_and_sigterm_leaves_one_resumable(site, sim):
    # One transfer, so that the sockets' buffers cannot finish the file after the stop.
    site.env |= {"STA_MAX_TRANSFERS": "1", "WORKER_LEASE_SECONDS": "3", "RETRY_FIRST_DELAY_SECONDS": "0.1"}
    headers, server = bearer(site), serve(site)
    assert raw_post(server, {"Content-Length": MIB}, b"") == 401
    assert raw_post(server, {"Content-Length": 2**40, **headers}, b"") == 413
    assert raw_post(server, {"Content-Length": MIB, **headers}, b"half") == 400
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.xml"\r\n\r\nwhole\r\n--b\r\n'
    multipart = {"Content-Length": MIB, "Content-Type": "multipart/form-data; boundary=b", **headers}
    assert raw_post(server, multipart, part) == 400
    assert files(server, headers) == []
    assert not [path for path in site.folder.glob("data/files/**/*") if path.is_file()]

    sim.configure(bandwidth=MIB // 16)
    requests.post(f"{server.url}/api/v1/files?type=4010&name=a.bin", os.urandom(16 * MIB), headers=headers)
    wait_until(lambda: any(each["first_byte_at"] for each in sim.ledger()["protocols"]))
    server.terminate()
    assert server.wait(10) == 0
    assert processes_of(server) == []
    sim.configure(bandwidth=0)
    server = serve(site)
    wait_until(lambda: files(server, headers)[0]["status"] == "completed", 60)
    assert [each["uploads"] > 1 for each in sim.ledger()["protocols"]] == [True]
    private = [path for path in site.folder.glob("data/**/*") if path.stat().st_mode & 0o077]
    assert private == []


@pytest.mark.once
def test_it_exits_non_zero_and_leaves_no_process_if_either_half_dies(site):
    for victim, name in enumerate(["web server", "cluster"]):
        server = serve(site)
        os.kill(sorted(pid for pid, parent in processes_of(server) if parent == server.pid)[victim], signal.SIGKILL)
        assert server.wait(15) == 1
        assert f"The {name} ended, so everything was stopped" in server.log.read_text()
        wait_until(lambda server=server: not processes_of(server), 10)


def check_with_schemathesis(site, server, headers):
    arguments = ["run", f"{server.url}/api/v1/openapi.json", "--header", f"Authorization: {headers['Authorization']}"]
    arguments += ["--checks", "not_a_server_error,response_schema_conformance", "--seed", "1", "--max-examples", "15"]
    done = subprocess.run(
        [Path(sys.executable).with_name("schemathesis"), *arguments, "--phases", "examples,coverage,fuzzing"],
        cwd=site.folder,
        env=site.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr + server.log.read_text()
