"""How open STA clients work: per file, read it whole, POST, PUT, each on a new connection."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from xml.etree.ElementTree import fromstring

import requests

from benchmarks.bench import arrived
from tests.rig.site import INSTITUTION, PASSWORD, USER


def send(bench, paths, *, threads=1):
    """Send the files to a simulator of their own, and return its ledger's entries."""
    sim = bench.simulator()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda path: _send_one(sim.url, path), paths))
    return arrived(sim, len(paths))


def _send_one(url, path):
    content = path.read_bytes()
    parameters = (
        f"<Parametros><IdentificadorDocumento>ACOS010</IdentificadorDocumento>"
        f"<Hash>{hashlib.sha256(content).hexdigest()}</Hash><Tamanho>{len(content)}</Tamanho>"
        f"<NomeArquivo>{path.name}</NomeArquivo></Parametros>"
    )
    reply = request("POST", f"{url}/arquivos", data=parameters, headers={"Content-Type": "application/xml"})
    request("PUT", f"{url}/arquivos/{fromstring(reply.content).findtext('Protocolo')}/conteudo", data=content)


def receive(bench, *, count, size, threads=1):
    """Download as many files from a simulator of their own, each on a new connection, and return their entries."""
    sim = bench.simulator()
    protocols = sim.generate_inbound(INSTITUTION, count=count, size=size)

    def fetch(protocol):
        (bench.folder / "fetched").write_bytes(request("GET", f"{sim.url}/arquivos/{protocol}/conteudo").content)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fetch, protocols))
    return sim.ledger()["protocols"]


def request(method, url, **options):
    with requests.Session() as session:
        session.trust_env = False  # no proxy stands before loopback
        reply = session.request(method, url, auth=(USER, PASSWORD), timeout=600, **options)
    reply.raise_for_status()
    return reply
