import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from retries.endpoints import save_endpoint
from retries.models import Endpoint


class Receiver(ThreadingHTTPServer):
    """Answers with `script`'s statuses and headers in turn, and then with 204."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook?token=hush"
        self.requests, self.script, self.open = [], [], threading.Event()
        self.open.set()
        self.dripping = False

    def messages(self, secret=None):
        return [Webhook(secret or self.secret).verify(body, headers) for headers, body in self.requests]

    def types(self):
        return [json.loads(body)["type"] for _, body in self.requests]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.server.requests.append((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.open.wait(20)
        while self.server.dripping:
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            time.sleep(0.02)
        status, headers = self.server.script.pop(0) if self.server.script else (204, {})
        self.send_response(status)
        for name, value in {"Content-Length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver(db):
    """Start a receiver, with an endpoint that leads to it."""
    started = []

    def start(kind="webhook", **fields):
        server = Receiver()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        server.endpoint = Endpoint(name=f"receiver {len(started)}", kind=kind, url=server.url, **fields)
        server.secret = save_endpoint(endpoint=server.endpoint, by="administrator")
        started.append(server)
        return server

    yield start
    for server in started:
        server.open.set()
        server.dripping = False
        server.shutdown()
        server.server_close()
