"""Every quick command, API route and row page, on 300,000 mostly failed files. The baseline has 1,000."""

import statistics
import time

import requests

from benchmarks.bench import KIB, inside
from benchmarks.figures import Figure

COMMAND_MS, WEB_MS = 1000, 100


def measure(bench):
    small, large = (_timings(bench, count) for count in (1000, bench.scaled(300_000, least=2000)))
    for kind, most in (("command", COMMAND_MS), ("API route", WEB_MS), ("page", WEB_MS), ("probe", WEB_MS)):
        timed = sorted((name for its_kind, name in large if its_kind == kind), key=lambda name: -large[kind, name])
        for name in [timed[0], *(name for name in timed[1:] if large[kind, name] > most)]:
            yield Figure(
                f"slowest {kind} of {len(timed)}: {name}"[:54], large[kind, name], "ms", small[kind, name], at_most=most
            )


def _median_ms(act):
    def once():
        began = time.perf_counter()
        act()
        return 1000 * (time.perf_counter() - began)

    return statistics.median(once() for _ in range(3))


def _timings(outer, count):
    with outer.apart() as bench:
        site = bench.site(bench.simulator())
        inside(site, "everything", count, accounts=20)
        site.run("type", "pause", "ACOS010", "--reason", "bench")
        session, token = inside(site, "credentials")
        server = bench.serve(site, STA_METRICS_TOKEN=token)
        submit = ["submit", "--account", "main", "--type", "ACOS010", "--allow-duplicate", *bench.files(1, KIB)]
        file = site.run(*submit).stdout.split()[0]
        received = site.json("received", "--limit", 1)[0]["id"]
        commands = [
            *("files", "files --status failed --since 01/01/2026", "files --search 1.474", "files --search nowhere"),
            *("received", "received --status waiting", "stats", "stats --type ACOS010", "deadlines", "config list"),
            *("config set retention.days 2000", "account list", "type list", "token list", "prune --dry-run"),
            *(f"{action} {file}" for action in ("pause", "requeue", "cancel", "dismiss")),
        ]
        times = {
            ("command", line): _median_ms(lambda line=line: site.run(*line.split(), check=False)) for line in commands
        }
        times["command", "submit"] = _median_ms(lambda: site.run(*submit))
        lists = ["files", "files?status=failed&type=ACOS010", "files?search=1474", "received", "received?status=gone"]
        models = ["outbound/outboundfile", "inbound/inboundfile", "staws/account", "staws/filetype", "backoffice/alert"]
        models += ["config_overrides/configoverride", "deadlines/deadline", "deadlines/occurrence", "auth/user"]
        requests_ = [
            *(("API route", "GET", f"/api/v1/{path}") for path in (*lists, f"files/{file}", f"received/{received}")),
            *(("API route", "POST", f"/api/v1/files/{file}/{action}") for action in ("requeue", "pause", "cancel")),
            ("API route", "POST", "/api/v1/files?type=ACOS010&name=a&account=main&allow_duplicate=true"),
            *(("page", "GET", f"/admin/{model}/") for model in models),
            ("page", "GET", "/admin/outbound/outboundfile/add/"),
            ("page", "GET", f"/admin/outbound/outboundfile/{file}/change/"),
            ("page", "GET", f"/admin/inbound/inboundfile/{received}/change/"),
            *(("probe", "GET", path) for path in ("/healthz", "/readyz", "/metrics")),
        ]
        with requests.Session() as web:
            web.headers["Authorization"], web.cookies["sessionid"] = f"Bearer {token}", session

            def call(method, path):
                reply = web.request(method, server.url + path, data=b"x" if "name=" in path else None)
                if reply.status_code not in {200, 201, 409}:  # 409: an action repeated
                    raise RuntimeError(f"{path} answered {reply.status_code}.")

            for kind, method, path in requests_:
                name = path.replace(file, "ID").replace(received, "ID")
                times[kind, name] = _median_ms(lambda method=method, path=path: call(method, path))
        return {(kind, name.replace(file, "ID")): ms for (kind, name), ms in times.items()}
