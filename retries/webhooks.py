"""A signed POST, after Standard Webhooks."""

import contextlib
from functools import lru_cache, partial

import requests
import urllib3
from django.urls import reverse
from django.utils import timezone
from requests.adapters import HTTPAdapter
from standardwebhooks import Webhook

from backoffice import quick
from backoffice.alerts import Trouble, open_alert
from backoffice.encryption import decrypt
from backoffice.events import event, record
from backoffice.phrases import Phrase, phrase
from backoffice.run import in_job_thread, transactional
from config_overrides.catalog import DELIVERY_TIMEOUT_SECONDS
from retries.addresses import check_url
from retries.handlers import Undelivered
from retries.models import Endpoint, RetryItem
from retries.time_limit import TOO_SLOW, within

GONE = "endpoint.gone"
MAX_REPLY = 64 * 1024

# An adapter alone follows no redirect, keeps no cookie and reads no .netrc.
_adapter = HTTPAdapter(pool_connections=100, pool_maxsize=16)


@in_job_thread
def endpoint_of(item: RetryItem) -> Endpoint:
    endpoint = quick.fetch(Endpoint, [pk := int(item.lane.removeprefix("endpoint:"))]).get(pk)
    if not endpoint or not endpoint.enabled:
        raise Undelivered(phrase("The endpoint is disabled. Enable it, and replay what failed."), for_good=True)
    return endpoint


def send_webhook(item: RetryItem) -> Phrase:
    return post(endpoint_of(item), item)


def post(endpoint: Endpoint, item: RetryItem) -> Phrase:
    check_url(endpoint.url)  # again, since a name can come to point elsewhere
    now, body = timezone.now(), item.payload.encode()
    keys = [endpoint.encrypted_secret]
    if endpoint.old_secret_until and endpoint.old_secret_until > now:
        keys.append(endpoint.encrypted_old_secret)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "sta-connector",
        "webhook-id": item.pk,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(decrypt(key)).sign(item.pk, now, body) for key in keys),
    }
    # The library times each read, which an answer that drips never exceeds. The excess lets its own timeout go first.
    seconds = DELIVERY_TIMEOUT_SECONDS()
    response = within(1.5 * seconds, item.lane, partial(_send, endpoint.url, headers, body, seconds))
    answered = phrase("{name} answered HTTP {status}.", name=endpoint, status=response.status_code)
    if response.status_code == 410:
        _disable(endpoint)
        raise Undelivered(answered, for_good=True)
    if not 200 <= response.status_code < 300:
        raise Undelivered(answered, not_before=_retry_after(response))
    return answered


@lru_cache(maxsize=256)
def _surroundings(url: str) -> tuple[dict[str, str], bool | str]:
    found = requests.Session().merge_environment_settings(url, {}, None, None, None)
    return found["proxies"], found["verify"]


def _send(url: str, headers: dict[str, str], body: bytes, seconds: float) -> requests.Response:
    """No message quotes the library's, which would hold the URL."""
    proxies, verify = _surroundings(url)
    request = requests.Request("POST", url, headers, data=body).prepare()
    try:
        response = _adapter.send(request, True, seconds, verify=verify, proxies=proxies)
    except requests.exceptions.SSLError:
        raise Undelivered(phrase("The TLS connection to the endpoint failed.")) from None
    except requests.Timeout:
        raise Undelivered(TOO_SLOW) from None
    except OSError:
        raise Undelivered(phrase("The connection to the endpoint was refused or cut.")) from None
    # The status has decided. Reading a short body only keeps the connection alive.
    with response, contextlib.suppress(urllib3.exceptions.HTTPError, OSError):
        if response.raw.length_remaining is not None and response.raw.length_remaining <= MAX_REPLY:
            response.raw.read()
    return response


def _retry_after(response: requests.Response) -> float:
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader, ValueError, OverflowError:
        return 0


@transactional
def _disable(endpoint: Endpoint) -> None:
    if Endpoint.objects.filter(pk=endpoint.pk, url=endpoint.url, enabled=True).update(enabled=False):
        words = phrase("Endpoint {name} answered 410, so it was disabled.", name=endpoint)
        record(event("endpoint.disabled", endpoint.lane, words))
        open_alert(GONE, endpoint.lane, Trouble(words, reverse("admin:retries_endpoint_change", args=[endpoint.pk])))
