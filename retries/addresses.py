"""Where a delivery may go. Private addresses are normal here; link-local ones hold cloud credentials."""

import ipaddress
import socket
from urllib.parse import urlsplit

import requests

from backoffice.phrases import Refusal, phrase


def check_url(url: str) -> None:
    """No message quotes the URL, which may hold a token."""
    try:
        # The host as the HTTP library will read it, which is not always as urlsplit does.
        parts = urlsplit(requests.Request("POST", url).prepare().url or "")
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in {"http", "https"} or not parts.hostname or parts.username:
        raise Refusal(phrase("The URL must start with http:// or https://, and hold no login."))
    try:
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(parts.hostname, None, type=socket.SOCK_STREAM)]
    except OSError, UnicodeError:
        # A proxy may know the name. If not, the attempt fails by itself.
        addresses = [parts.hostname] if ":" in parts.hostname else []
    if any(ipaddress.ip_address(address.partition("%")[0]).is_link_local for address in addresses):
        raise Refusal(phrase("The URL leads to a link-local address, which is not allowed."))
