import contextlib
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from staws.client import Client, StaError
from tests.rig.site import PASSWORD, USER


@pytest.fixture
def connect():
    with contextlib.ExitStack() as stack:

        def client(url, *, password=PASSWORD, timeout=10):
            password_url = url.replace("/staws", "/senhaws")
            made = Client(url=url, password_url=password_url, user=USER, password=password, timeout=timeout)
            return stack.enter_context(contextlib.closing(made))

        yield client


@pytest.fixture
def sta(sim, connect):
    return connect(sim.url)


@pytest.fixture
def announce(sta):
    """Ask for a protocol for this content."""

    def one(content=b"0123456789", **terms):
        facts = {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}
        return sta.request_protocol(**{"file_type": "ACOS010", "name": "file.xml", **facts, **terms})

    return one


@pytest.fixture
def send(sta, announce):
    def one(content=b"0123456789", **terms):
        protocol = announce(content, **terms)
        sta.upload(protocol, [content], size=len(content))
        return protocol

    return one


@pytest.fixture
def error_of():
    def caught(call, *arguments, **options):
        with pytest.raises(StaError) as raised:
            call(*arguments, **options)
        return raised.value

    return caught


@pytest.fixture
def stand_in():
    """Start a server that gives every request the same reply. Its `seen` lists them."""
    with contextlib.ExitStack() as stack:

        def start(status=200, body=b"<Resultado/>", headers=None, tls=None):
            class Handler(BaseHTTPRequestHandler):
                def answer(self):
                    server.seen.append(self)
                    self.rfile.read(int(self.headers.get("Content-Length", 0)))
                    self.send_response(status)
                    for name, value in {"Content-Length": len(body), **(headers or {})}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

                do_GET = do_PUT = do_POST = do_CONNECT = answer

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.seen, server.address = [], f"127.0.0.1:{server.server_port}"
            server.url = f"{'https' if tls else 'http'}://{server.address}/staws"
            threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start
