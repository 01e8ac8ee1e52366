import os
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
import requests

from staws.simulator import RemoteSimulator


@pytest.fixture
def remote(sim):
    return RemoteSimulator(sim.url)


def test_the_controls_work_over_http(remote, connect):
    bank = connect(remote)
    inbound = remote.add_inbound("12345", b"\xff\x00", name="order", available_at=datetime(2026, 1, 1, 3, tzinfo=UTC))
    assert bank.available() == ([inbound], "2026-01-01T00:00:00.001")
    assert remote.content(inbound) == b"\xff\x00"
    remote.options.refused_types = {"acos010"}
    remote.fail_next("protocol", 500)
    assert [bank.post().status_code for _ in range(2)] == [500, 403]
    assert remote.options.refused_types == {"ACOS010"}
    with pytest.raises(ValueError, match="no protocol 7"):
        remote.withdraw("7")


def test_the_controls_survive_an_outage(remote, bank):
    remote.options.outage = True
    with pytest.raises(requests.ConnectionError):
        bank.post()
    remote.options.outage = False
    assert bank.post().status_code == 201


@pytest.mark.parametrize("headers", [{"Content-Type": "text/plain"}, {"Host": "page.example"}])
def test_a_web_page_cannot_use_the_controls(sim, bank, headers):
    url = f"http://127.0.0.1:{sim.port}/_simulator/configure"
    assert not bank.session.post(url, json={"outage": True}, headers=headers).ok
    assert not sim.options.outage


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_command_prints_its_address_and_stops_cleanly(tmp_path, stop):
    command = [sys.executable, "-m", "staws.simulator", "--port=0", "--finished-put=200", "--no-content-range"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, _, login = (process.stdout.readline().strip() for _ in range(3))
            remote = RemoteSimulator(url)
            user, password = login.removeprefix("Login: ").split(":")
            assert remote.password_of(user) == password
            assert (remote.options.finished_put, remote.options.content_range) == (200, False)
            remote.add_inbound("12345", b"text")
        finally:
            process.send_signal(stop)
    assert (process.returncode, list(tmp_path.iterdir())) == (0, [])
