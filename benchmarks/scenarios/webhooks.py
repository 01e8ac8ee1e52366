"""Webhooks to one local receiver, which verifies each signature."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from benchmarks.bench import inside
from benchmarks.figures import Figure
from tests.rig.site import wait_until


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.server.webhook.verify(self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers))
        self.server.arrivals[self.headers["webhook-id"]] = time.perf_counter()
        self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")


def measure(bench):
    count, site = bench.scaled(5000, least=50), bench.site(bench.simulator())
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as receiver, site:
        receiver.arrivals = {}
        receiver.webhook = Webhook(inside(site, "webhooks", f"http://127.0.0.1:{receiver.server_port}/", count))
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        site.start("qcluster")
        wait_until(lambda: len(receiver.arrivals) >= count, 300)
        receiver.shutdown()
    times = list(receiver.arrivals.values())
    yield Figure(f"{count:,} webhooks to one receiver", len(times) / (max(times) - min(times)), "/s", at_least=250)
