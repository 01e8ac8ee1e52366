import hashlib
import socket
import time
from base64 import b64encode
from xml.etree import ElementTree

import pytest
import requests

from staws.simulator import Options, Simulator


class Caller:
    """Speaks to the simulator with plain `requests`, so that these tests lean on no client of ours."""

    def __init__(self, sim, user="123450001.operator", password="first-password"):
        sim.add_user(user, password)
        self.sim, self.user, self.sockets = sim, user, []
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.auth = (user, password)

    def call(self, method, path, timeout=5, **more):
        base = self.sim.password_url if path.startswith("/senha") else self.sim.url
        return self.session.request(method, base + path, timeout=timeout, **more)

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def xml(self, path, **params):
        response = self.get(path, **params)
        assert response.status_code == 200, response.text
        return ElementTree.fromstring(response.content)

    def submit(self, method, path, **fields):
        body = "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields.items() if value is not None)
        headers = {"Content-Type": "application/xml"}
        return self.call(method, path, data=f"<Parametros>{body}</Parametros>".encode(), headers=headers)

    def post(self, content=b"0123456789", **fields):
        usual = {"IdentificadorDocumento": "ACOS010", "NomeArquivo": "balancete.xml", "Tamanho": len(content)}
        return self.submit("POST", "/arquivos", **usual | {"Hash": hashlib.sha256(content).hexdigest()} | fields)

    def open(self, content=b"0123456789", **fields):
        response = self.post(content, **fields)
        assert response.status_code == 201, response.text
        return ElementTree.fromstring(response.content).findtext("Protocolo")

    def put(self, protocol, data=b"0123456789", part=None, **more):
        headers = {"Content-Range": f"bytes {part}"} if part else {}
        return self.call("PUT", f"/arquivos/{protocol}/conteudo", data=data, headers=headers, **more)

    def send(self, content=b"0123456789", **fields):
        protocol = self.open(content, **fields)
        assert self.put(protocol, content).status_code == 200
        return protocol

    def position(self, protocol):
        result = self.xml(f"/arquivos/{protocol}/posicaoupload")
        return result.findtext("RangesRecebidos"), result.findtext("Situacao")

    def describe(self, protocol, level="COMPL"):
        return self.xml("/arquivos", tipoConsulta="PROT", nivelDetalhe=level, protocolos=protocol).find("Arquivo")

    def available(self, since="2020-01-01T00:00:00.000", **params):
        result = self.xml("/arquivos/disponiveis", dataHoraInicio=since, **params)
        return [each.text for each in result.findall("Arquivo/Protocolo")], result.findtext("DataHoraProximaConsulta")

    def download(self, protocol, headers=None, **more):
        return self.call("GET", f"/arquivos/{protocol}/conteudo", headers=headers, **more)

    def entry(self, protocol):
        return next(each for each in self.sim.ledger()["protocols"] if each["protocol"] == protocol)

    def wait_for(self, protocol, **expected):
        deadline = time.monotonic() + 5
        while not expected.items() <= self.entry(protocol).items():
            assert time.monotonic() < deadline, self.entry(protocol)
            time.sleep(0.002)

    def hold_upload(self):
        """Leave an upload open after its first byte."""
        protocol = self.open()
        self.sockets.append(held := socket.create_connection(("127.0.0.1", self.sim.port)))
        login = b64encode(":".join(self.session.auth).encode()).decode()
        head = f"PUT /staws/arquivos/{protocol}/conteudo HTTP/1.1\r\nAuthorization: Basic {login}\r\nContent-Length: 10"
        held.sendall(f"{head}\r\n\r\n0".encode())
        self.wait_for(protocol, bytes_received=1)
        return held


@pytest.fixture
def sim():
    with Simulator(Options(verdict_seconds=0)) as simulator:
        yield simulator


@pytest.fixture
def connect():
    callers = []
    yield lambda *args: callers.append(Caller(*args)) or callers[-1]
    for caller in callers:
        for each in (caller.session, *caller.sockets):
            each.close()


@pytest.fixture
def bank(sim, connect):
    return connect(sim)


@pytest.fixture
def other_bank(sim, connect):
    return connect(sim, "999990001.operator")
