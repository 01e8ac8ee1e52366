"""Every error is problem+json (RFC 9457)."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django import db
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils import translation

MEDIA_TYPE = "application/problem+json"
NO_DATABASE = "The database is unavailable. Try again."
PREFIX = "/api/v1/"
_SCHEMA = {
    "type": "object",
    "required": ["title", "status", "detail"],
    "properties": {"title": {"type": "string"}, "status": {"type": "integer"}, "detail": {"type": "string"}},
}
DOCUMENTED = {"responses": {"default": {"description": "A problem", "content": {MEDIA_TYPE: {"schema": _SCHEMA}}}}}


def problem(status: int, detail: str, **more: Any) -> JsonResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail, **more}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JsonResponse(body, status=status, content_type=MEDIA_TYPE, headers=headers)


def middleware(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """For the errors that Django makes itself: an unknown path, a wrong method, a crash."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith(PREFIX):
            return get_response(request)
        with translation.override("en"):
            response = get_response(request)
        if response.status_code < 400 or response.get("Content-Type") == MEDIA_TYPE:
            return response
        if response.status_code == 500 and db.connection.errors_occurred:  # in a middleware, before any view
            return problem(503, NO_DATABASE)
        replacement = problem(response.status_code, HTTPStatus(response.status_code).description)
        if "Allow" in response:
            replacement["Allow"] = response["Allow"]
        return replacement

    return respond
