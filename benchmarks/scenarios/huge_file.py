"""How much any process grows while 5 GiB pass through each way in, with no cap on bandwidth."""

import os
import shutil
import time

import requests

from benchmarks import processes
from benchmarks.bench import GIB, KIB, MIB, inside
from benchmarks.figures import Figure
from tests.rig.site import INSTITUTION, wait_until


class Form:
    """A multipart body that streams, and knows its length."""

    def __init__(self, path):
        field = '--b\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'
        self._head = (field.format("file_type", "") + "ACOS010\r\n" + field.format("files", '; filename="a"')).encode()
        self._path, self._tail = path, b"\r\n--b--\r\n"

    def __len__(self):
        return len(self._head) + self._path.stat().st_size + len(self._tail)

    def __iter__(self):
        yield self._head
        with self._path.open("rb") as stream:
            yield from iter(lambda: stream.read(MIB), b"")
        yield self._tail


def measure(bench):
    size = bench.scaled(5 * GIB, least=MIB)
    for way in ("command", "admin", "API", "drop folder", "inbound"):
        with bench.apart() as own:
            growth, seconds = _pass(own, way, size)
        yield Figure(f"{size / MIB:,.0f} MiB by {way} ({seconds:.0f} s), most growth", growth, "MB", at_most=100)


def _pass(bench, way, size):
    sim, drop = bench.simulator(), bench.folder / "drop/ACOS010"
    sim.configure(bandwidth=0)
    drop.mkdir(parents=True)
    site = bench.site(sim)
    site.run("account", "receive", "--all")
    session, token = inside(site, "credentials")
    server, path = bench.serve(site, STA_DROP_FOLDER=str(drop.parent)), bench.folder / "huge.bin"
    usual = processes.finish(site.start("submit", "--type", "ACOS016", *bench.files(1, KIB)))
    path.write_bytes(os.urandom(KIB))
    os.truncate(path, size)
    before, began, growth = processes.peaks(server), time.monotonic(), 0
    if way == "command":
        growth = processes.finish(site.start("submit", "--type", "ACOS010", path)) - usual
    elif way == "admin":
        csrf = "x" * 32
        headers = {"Content-Type": "multipart/form-data; boundary=b", "X-CSRFToken": csrf}
        url, cookies = f"{server.url}/admin/outbound/outboundfile/add/", {"sessionid": session, "csrftoken": csrf}
        requests.post(url, Form(path), headers=headers, cookies=cookies, timeout=600).raise_for_status()
    elif way == "API":
        with path.open("rb") as body:
            url, headers = f"{server.url}/api/v1/files?type=ACOS010&name=a", {"Authorization": f"Bearer {token}"}
            requests.post(url, body, headers=headers, timeout=600).raise_for_status()
    elif way == "drop folder":
        shutil.move(path, drop / "a")
        (drop / "a.ok").touch()
    else:
        sim.generate_inbound(INSTITUTION, size=size)
        site.run("account", "rescan", "--since", "2020-01-01")
    done = (
        ("received", "--status", "received")
        if way == "inbound"
        else ("files", "--type", "ACOS010", "--status", "completed")
    )
    wait_until(lambda: time.sleep(2) or site.json(*done), 900)
    after = processes.peaks(server)
    return max(growth, *(after[pid] - before[pid] for pid in before)), time.monotonic() - began
