"""Life behind a TLS proxy. What it says of a request is believed only when the request comes from its address."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from sta_connector.api.problems import PREFIX, problem
from sta_connector.middleware import Handler


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _last(request: HttpRequest, header: str) -> str:
    """The proxy's own word: whatever precedes it came from the client."""
    return str(request.META.get(header, "")).rpartition(",")[2].strip().lower()


def middleware(respond: Handler) -> Handler:
    def forwarded(request: HttpRequest) -> HttpResponseBase:
        peer = _address(request.META.get("REMOTE_ADDR", ""))
        trusted = peer is not None and any(peer in network for network in settings.STA_TRUSTED_PROXIES)
        claims_tls = _last(request, "HTTP_X_FORWARDED_PROTO") == "https"
        # Always set, since the web server would otherwise go by headers and addresses of its own choosing.
        request.META["HTTP_X_FORWARDED_PROTO"] = "https" if trusted and claims_tls else "http"
        if trusted and (client := _address(_last(request, "HTTP_X_FORWARDED_FOR"))):
            request.META["REMOTE_ADDR"] = str(ip_address(client.packed))  # without an IPv6 zone, which is free text
        if request.is_secure() or not settings.SECURE_SSL_REDIRECT:
            return respond(request)
        api = request.path.startswith(PREFIX)
        if claims_tls:  # a redirect would come straight back
            why = f"Nothing was done: this request came from {peer}, which is not among STA_TRUSTED_PROXIES."
        elif api or request.method not in {"GET", "HEAD"}:  # a redirect would lose the body, or hide a leaking token
            why = "Nothing was done: use HTTPS. A proxy must send X-Forwarded-Proto."
        else:
            return respond(request)
        return problem(403, why) if api else HttpResponse(why, status=403, content_type="text/plain")

    return forwarded
