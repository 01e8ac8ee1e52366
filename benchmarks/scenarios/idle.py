"""What `serve` uses with one account and nothing to do, after it has sent a file and served the dashboard."""

import time

import requests

from benchmarks import processes
from benchmarks.bench import KIB, inside
from benchmarks.figures import Figure


def measure(bench):
    site = bench.site(bench.simulator())
    session, _token = inside(site, "credentials")
    server = bench.serve(site)
    site.run("submit", "--type", "ACOS010", "--wait", *bench.files(1, 16 * KIB))
    for _ in range(10):
        requests.get(f"{server.url}/admin/", cookies={"sessionid": session}, timeout=30).raise_for_status()
    time.sleep(2)
    seconds, before = bench.scaled(60, least=10), processes.cpu_seconds(server)
    time.sleep(seconds)
    yield Figure(
        f"Idle serve, CPU over {seconds} s", 100 * (processes.cpu_seconds(server) - before) / seconds, "%", at_most=3
    )
    yield Figure("Idle serve, PSS", processes.pss(server), "MB", at_most=350)
