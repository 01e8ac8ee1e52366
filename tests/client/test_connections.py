import ipaddress
import ssl
import traceback
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from staws.client import Failure
from tests.rig.postgres import free_port
from tests.rig.site import INSTITUTION

BUNDLES = ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"]


@pytest.fixture
def secure(stand_in, tmp_path, monkeypatch):
    """A TLS server that only its own `bundle` vouches for."""
    for variable in BUNDLES:
        monkeypatch.delenv(variable, raising=False)
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=sta"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, bundle = serialization.Encoding.PEM, tmp_path / "bundle.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    bundle.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(bundle)
    server = stand_in(tls=context)
    server.bundle = str(bundle)
    return server


def test_one_connection_serves_many_calls_and_outlives_a_refusal(sim, sta, send, error_of):
    sta.files([send(), send()])
    error_of(sta.files, ["1"])
    with sta.download(sim.add_inbound(INSTITUTION, b"content")) as download:
        list(download.chunks)
    sta.probe()
    assert sim.ledger()["connections"] == 1


def test_an_abandoned_download_does_not_spoil_the_next_call(sim, sta):
    [protocol] = sim.generate_inbound(INSTITUTION, size=4 * 2**20)
    with sta.download(protocol) as download:
        next(download.chunks)
    assert [file.protocol for file in sta.files([protocol])] == [protocol]


def test_silence_times_out_before_a_reply_and_within_one(sim, announce, connect, error_of):
    outbound, inbound = announce(), sim.add_inbound(INSTITUTION, bytes(1000))
    sta = connect(sim.url, timeout=0.2)
    sim.fail_next("any", "stall", times=3)
    errors = [error_of(sta.upload, outbound, [b"0123456789"], size=10), error_of(sta.probe)]
    with sta.download(inbound) as download:
        errors.append(error_of(list, download.chunks))
    assert {(error.failure, "stalled" in str(error)) for error in errors} == {(Failure.ATTEMPT, True)}


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_not_followed(stand_in, connect, error_of, status):
    elsewhere = stand_in()
    sta = connect(stand_in(status, b"", {"Location": elsewhere.url}).url)
    assert error_of(sta.probe).status == status
    assert elsewhere.seen == []


@pytest.mark.parametrize("variable", BUNDLES)
def test_the_ca_bundle_comes_from_the_usual_variables(secure, connect, monkeypatch, variable):
    monkeypatch.setenv(variable, secure.bundle)
    assert connect(secure.url).search() == []


@pytest.mark.parametrize("value", [None, "", "/no/such/bundle.pem"])
def test_an_untrusted_server_never_gets_the_password(secure, connect, error_of, monkeypatch, value):
    for variable in BUNDLES if value is not None else []:
        monkeypatch.setenv(variable, value)
    assert "CA bundle" in str(error_of(connect(secure.url).probe))
    assert secure.seen == []


def test_https_goes_through_the_proxy_unless_excepted(secure, stand_in, connect, error_of, monkeypatch):
    proxy = stand_in(407, b"")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", secure.bundle)
    monkeypatch.setenv("HTTPS_PROXY", f"http://gate:key@{proxy.address}")
    assert error_of(connect(secure.url).probe).failure is Failure.LINK
    [asked] = proxy.seen
    assert (asked.command, asked.path, asked.headers["Authorization"]) == ("CONNECT", secure.address, None)
    assert asked.headers["Proxy-Authorization"] == "Basic Z2F0ZTprZXk="
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert connect(secure.url).search() == []


def test_plain_http_never_shows_a_proxy_the_password(sim, stand_in, connect, monkeypatch):
    proxy = stand_in()
    for variable in ("http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(variable, f"http://{proxy.address}")
    connect(sim.url).probe()
    assert (proxy.seen, sim.ledger()["requests"]["query"]) == ([], 1)


@pytest.mark.parametrize("shape", ["http://{}@127.0.0.1:{}", "http://{}@127.0.0.1:x{}", "ftp://{}@127.0.0.1:{}"])
def test_a_bad_proxy_is_named_without_its_password(secure, connect, error_of, monkeypatch, shape):
    login = "gate:proxy-secret"
    monkeypatch.setenv("HTTPS_PROXY", shape.format(login, free_port()))
    error = error_of(connect(secure.url).probe)
    assert (error.failure, "HTTPS_PROXY" in str(error)) == (Failure.LINK, True)
    assert "proxy-secret" not in "".join(traceback.format_exception(error))
