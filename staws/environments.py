"""STA's environments and their addresses. Free of Django, since the settings use it."""

import ipaddress
import re
from urllib.parse import urlsplit

SIMULATOR_PORT = 8900
ADDRESSES = {
    "simulator": (f"http://127.0.0.1:{SIMULATOR_PORT}/staws", f"http://127.0.0.1:{SIMULATOR_PORT}/senhaws"),
    "homologation": ("https://sta-h.bcb.gov.br/staws", "https://www9.bcb.gov.br/senhaws"),
    "production": ("https://sta.bcb.gov.br/staws", "https://www3.bcb.gov.br/senhaws"),
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_address(environment: str, variable: str, url: str) -> None:
    """Raises ValueError with a sentence, which never quotes the address: it may hold a password."""
    malformed = ValueError(f"{variable} must be an http or https address, with no login, space or query in it.")
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        raise malformed from None
    if parts.scheme not in {"http", "https"} or not host or port == 0 or re.search(r"[\s@?#\\]", url):
        raise malformed
    if is_loopback(host):
        if environment != "simulator" and port == SIMULATOR_PORT:
            raise ValueError(f"{variable} is the simulator's address, but STA_ENVIRONMENT is {environment}.")
        return
    if environment == "simulator":
        raise ValueError(f"{variable} must be a loopback address while STA_ENVIRONMENT is simulator.")
    if parts.scheme == "http":
        raise ValueError(f"{variable} must use https: plain HTTP is for loopback only.")
    for other, addresses in ADDRESSES.items():
        if other != environment and host in {urlsplit(address).hostname for address in addresses}:
            raise ValueError(f"{variable} is an address of {other}, but STA_ENVIRONMENT is {environment}.")
