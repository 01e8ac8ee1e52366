"""Commands, API routes and admin pages, on 300,000 mostly failed files of 20 accounts. The baseline has 1,000."""

import statistics
import time
from collections import defaultdict

import requests

from benchmarks.bench import KIB, inside
from benchmarks.figures import Figure
from tests.rig.site import INSTITUTION, PASSWORD, wait_until

MOST_MS = {"command": 1000, "API route": 100, "page": 100, "probe": 100}
ROUNDS = 3
USERS = [f"{54320 + number % 5}{number:04}.operator" for number in range(1, 20)]
COMMANDS = [
    *("files", "files --status failed --since 01/01/2026", "files --search 474", "files --search nowhere"),
    *("received", "received --status waiting", "stats", "stats --type ACOS010", "deadlines", "prune --dry-run"),
    *("config list", "config set retention.days 2000", "config get retention.days", "config unset retention.days"),
    *("account list", "account pause branch1 --reason bench", "account resume branch1"),
    *("account receive main --none", "account rescan main --since 01/01/2026"),
    *("type list", "type pause ACOS016 --reason bench", "type resume ACOS016"),
    *("token add {name} --owner administrator --allow read --account main", "token revoke {name}", "token list"),
    *("pause {file}", "requeue {file}", "cancel {file}", "clear {file}", "dismiss {failed}"),
    *("received --fetch {waiting}", "received --hand-on {received}", "received --save {received} {name}"),
    "migrate",
]
ROUTES = [
    *(("GET", path) for path in ("files", "files?status=failed&type=ACOS010", "files?search=474", "files/{file}")),
    *(("GET", path) for path in ("received", "received?status=gone", "received?account=branch1")),
    *(("GET", path) for path in ("received/{received}", "received/{received}/content", "openapi.json", "docs")),
    *(("POST", f"files/{{file}}/{action}") for action in ("pause", "requeue", "cancel")),
    ("POST", "received/{waiting}/fetch"),
]


def measure(bench):
    small, large = (_timings(bench, count) for count in (1000, bench.scaled(300_000, least=2000)))
    for kind, most in MOST_MS.items():
        timed = sorted((name for its_kind, name in large if its_kind == kind), key=lambda name: -large[kind, name])
        for name in [timed[0], *(name for name in timed[1:] if large[kind, name] > most)]:
            work = f"slowest {kind} of {len(timed)}: {name}"[:54]
            yield Figure(work, large[kind, name], "ms", small.get((kind, name)), at_most=most)


def _timings(outer, count):
    """The median of each. Every round acts on rows of its own, so that none times a refusal."""
    times = defaultdict(list)

    def timed(kind, name, act, *arguments, **options):
        began = time.perf_counter()
        result = act(*arguments, **options)
        times[kind, name].append(1000 * (time.perf_counter() - began))
        return result

    with outer.apart() as bench, requests.Session() as web:
        sim = bench.simulator()
        sim.configure(latency=0, connect_latency=0)
        for user in USERS:
            sim.add_user(user, PASSWORD)
        site = bench.site(sim)
        inside(site, "everything", count, USERS, PASSWORD)
        site.run("type", "pause", "ACOS010", "--reason", "bench")
        timed("command", "rotate_keys", site.run, "rotate_keys")
        (session, token), pages = inside(site, "credentials"), inside(site, "admin_pages")
        protocol = sim.add_inbound(INSTITUTION, b"x" * KIB)
        server = bench.serve(site, STA_METRICS_TOKEN=token)
        received = wait_until(lambda: site.json("received", "--search", protocol, "--status", "waiting"))[0]["id"]
        site.run("received", "--fetch", received)
        wait_until(lambda: site.json("received", "--search", received)[0]["status"] == "received")
        failed = site.json("files", "--status", "failed", "--limit", ROUNDS)
        waiting = site.json("received", "--status", "waiting", "--limit", 2 * ROUNDS)
        web.headers["Authorization"], web.cookies["sessionid"] = f"Bearer {token}", session

        def call(kind, method, path, rows, **options):
            reply = timed(kind, path, web.request, method, server.url + path.format(**rows), **options)
            reply.raise_for_status()
            return reply

        for number in range(ROUNDS):
            rows = {"received": received, "failed": failed.pop()["id"], "name": f"round{number}"}
            submit = ["submit", "--account", "main", "--type", "ACOS010", *bench.files(2, KIB)]
            rows["file"], other = (
                line.split()[0] for line in timed("command", "submit", site.run, *submit).stdout.splitlines()[:2]
            )
            rows["waiting"] = waiting.pop()["id"]
            for line in COMMANDS:
                timed("command", line, site.run, *line.format(**rows).split())
            timed("command", "attach", site.run, "attach", other, 10**9 + number)
            if "Traceback" in (found := timed("command", "doctor", site.run, "doctor", check=False)).stderr:
                raise RuntimeError(found.stderr)  # what it finds, such as no mail server, is no failure here

            upload = "/api/v1/files?type=ACOS010&name=a&account=main"
            rows["file"] = call("API route", "POST", upload, {}, data=b"%d" % number).json()["files"][0]["id"]
            rows["waiting"] = waiting.pop()["id"]
            for method, path in ROUTES:
                call("API route", method, f"/api/v1/{path}", rows)
            for name, path in pages.items():
                timed("page", name, web.get, server.url + path).raise_for_status()
            for path in ("/healthz", "/readyz", "/metrics"):
                call("probe", "GET", path, {})
    return {key: statistics.median(each) for key, each in times.items()}
