"""/healthz, /readyz and /metrics. They precede the other middleware, so they need no host name, TLS or login."""

import os
import secrets
from collections.abc import Callable

from django import db
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from backoffice.guards import check_guards
from backoffice.phrases import Refusal
from sta_connector.metrics import Metrics


def _text(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain", headers={"Cache-Control": "no-store"})


def healthz(request: HttpRequest) -> HttpResponse:
    return _text("ok")


def readyz(request: HttpRequest) -> HttpResponse:
    """Stopped workers leave it ready: the admin is where an operator learns of them."""
    try:
        check_guards()
    except Refusal:
        return _text("settings do not match the database; run doctor", 503)
    return _text("ok") if os.access(settings.STA_DATA_DIR, os.W_OK) else _text("storage unavailable", 503)


def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "").encode()
    if not settings.STA_METRICS_TOKEN or not secrets.compare_digest(
        given, f"Bearer {settings.STA_METRICS_TOKEN}".encode()
    ):
        response = _text("send STA_METRICS_TOKEN as a bearer token", 401)
        response["WWW-Authenticate"] = "Bearer"
        return response
    registry = CollectorRegistry(auto_describe=False)
    registry.register(Metrics())
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


PROBES = {"/healthz": healthz, "/readyz": readyz, "/metrics": metrics}


def middleware(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    def respond(request: HttpRequest) -> HttpResponseBase:
        if not (probe := PROBES.get(request.path.rstrip("/"))):
            return get_response(request)
        try:
            return probe(request)
        except db.Error:
            return _text("database unavailable", 503)

    return respond
