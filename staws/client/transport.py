"""HTTP to STA: kept-alive connections, a timeout on everything, and no redirect, cookie or retry."""

import base64
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from xml.etree.ElementTree import Element

import requests
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict

from backoffice.phrases import phrase
from staws.client import wire
from staws.client.errors import Failure, StaError, from_reply, garbled

MAX_REPLY = 32 * 1024 * 1024
CHUNK = 256 * 1024


class Transport:
    """Safe to share between threads."""

    def __init__(self, url: str, user: str, password: str, timeout: float) -> None:
        self.timeout = timeout
        self.date = ""  # the Date header of the last reply
        self._url = url.rstrip("/")
        credentials = base64.b64encode(f"{user}:{password}".encode()).decode()
        self._headers = {"Authorization": f"Basic {credentials}", "User-Agent": "sta-connector"}
        self._adapter = HTTPAdapter(pool_connections=1, pool_maxsize=64)
        # Read once: a Session would scan the environment on every request.
        found = requests.Session().merge_environment_settings(self._url, {}, None, None, None)
        # Plain HTTP is for loopback, which a proxy cannot reach, and it would show the proxy the password.
        self._proxies = found["proxies"] if self._url.lower().startswith("https:") else {}
        # Never an empty value: requests takes that as "check nothing".
        self._verify = (os.environ.get("SSL_CERT_FILE") or True) if found["verify"] is True else found["verify"]

    def close(self) -> None:
        self._adapter.close()

    def open(
        self, method: str, path: str, body: bytes | Iterable[bytes] | None, headers: Mapping[str, str]
    ) -> requests.Response:
        request = requests.PreparedRequest()
        request.method, request.url, request.body = method, self._url + path, body
        request.headers = CaseInsensitiveDict({**self._headers, **headers})
        with _network_errors():
            response = self._adapter.send(
                request, stream=True, timeout=self.timeout, verify=self._verify, proxies=self._proxies
            )
        self.date = response.headers.get("Date", "")
        return response

    def call(
        self,
        method: str,
        path: str,
        *,
        expect: int,
        body: bytes | Iterable[bytes] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Element | None:
        """The reply's XML, or None if it had no body."""
        if isinstance(body, bytes):
            headers = {"Content-Type": "application/xml", "Content-Length": str(len(body))}
        with self.open(method, path, body, headers or {}) as response:
            return checked(response, expect)

    def read[R](self, reader: Callable[[Element], R], path: str, *, body: bytes | None = None) -> R:
        method, expect = ("POST", 201) if body else ("GET", 200)
        result = self.call(method, path, expect=expect, body=body)
        try:
            if result is not None:
                return reader(result)
        except ValueError:
            pass
        raise garbled(expect)


def stream(response: requests.Response) -> Iterator[bytes]:
    with _network_errors():
        yield from response.iter_content(CHUNK)


def checked(response: requests.Response, expect: int | None) -> Element | None:
    status, body = response.status_code, bytearray()
    if status == 401:  # before its body, which a cut connection could turn into a reason to try again
        raise from_reply(status, None, has_body=False)
    for chunk in stream(response):
        body += chunk
        if len(body) > MAX_REPLY:
            raise garbled(status)
    has_body = bool(body.strip())
    result = wire.read_result(bytes(body)) if has_body else None
    if result is not None and (error := wire.read_error(result)):
        raise from_reply(status if status >= 400 else error[0] or status, error[1], has_body=True)
    if status != expect or (has_body and result is None):
        raise from_reply(status, None, has_body=has_body)
    return result


@contextmanager
def _network_errors() -> Iterator[None]:
    """A library's message may quote the proxy's address with its password, so none is passed on."""
    try:
        yield
    except requests.exceptions.SSLError:
        why = phrase("The TLS connection to STA failed. Check the CA bundle (REQUESTS_CA_BUNDLE).")
        raise StaError(Failure.ATTEMPT, why) from None
    except requests.exceptions.ProxyError, requests.exceptions.InvalidURL, requests.exceptions.InvalidSchema:
        raise StaError(Failure.LINK, phrase("The proxy did not connect to STA. Check HTTPS_PROXY.")) from None
    except requests.ConnectTimeout:
        raise StaError(Failure.LINK, phrase("STA did not accept a connection in time.")) from None
    except requests.Timeout:
        raise StaError(Failure.ATTEMPT, phrase("The connection to STA stalled.")) from None
    except requests.RequestException:
        raise StaError(Failure.ATTEMPT, phrase("The connection to STA was refused, cut or stalled.")) from None
    except OSError:  # how requests reports a bundle that is not there
        raise StaError(Failure.LINK, phrase("The CA bundle cannot be read. Check REQUESTS_CA_BUNDLE.")) from None
