"""The files of a request. A raw body goes straight to storage, and is not read until it has been allowed."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, UnreadablePostError
from django.http.multipartparser import MultiPartParserError
from ninja.errors import HttpError

from backoffice.content import CHUNK
from backoffice.phrases import Refusal
from outbound.intake import Source, check_size

CUT = "The body ended before its Content-Length."
BINARY = {"type": "string", "format": "binary"}
DOCUMENTED_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "application/octet-stream": {"schema": BINARY},
            "multipart/form-data": {
                "schema": {"type": "object", "properties": {"file": {"type": "array", "items": BINARY}}}
            },
        },
    }
}


def check_length(request: HttpRequest) -> int:
    length = request.headers.get("Content-Length", "")
    if not length.isdecimal():
        raise HttpError(411, "Send the file with a Content-Length.")
    try:
        check_size(int(length))
    except Refusal as refusal:
        raise HttpError(413, str(refusal)) from refusal
    return int(length)


def _check_is_the_file(request: HttpRequest) -> None:
    """Each of these would send BCB something other than the file."""
    if request.content_type == "application/x-www-form-urlencoded":
        raise HttpError(
            415, "A form may have altered the file, as `curl -d` does. Send it as application/octet-stream, or with -T."
        )
    if request.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise HttpError(415, "Send the file with no Content-Encoding. To have it compressed, add zip=true.")
    if "Content-Range" in request.headers:
        raise HttpError(400, "Send the whole file, with no Content-Range.")


def _parts(request: HttpRequest) -> list[UploadedFile[Any]]:
    try:
        return [file for _field, group in request.FILES.lists() for file in group]
    except UnreadablePostError:
        raise
    except OSError as error:
        raise HttpError(503, f"The upload could not be stored: {error.strerror}.") from error
    except (MultiPartParserError, SuspiciousOperation) as error:
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        raise HttpError(400, f"The body must be well-formed multipart, with {limit} files at most.") from error


def _body(request: HttpRequest) -> Iterator[bytes]:
    try:
        while chunk := request.read(CHUNK):
            yield chunk
    except UnreadablePostError as error:
        raise HttpError(400, CUT) from error


def sources(request: HttpRequest, *, name: str, key: str) -> list[Source]:
    length = check_length(request)
    _check_is_the_file(request)
    if request.content_type != "multipart/form-data":
        if not name:
            raise HttpError(422, "Give the file's name as the parameter “name”.")
        return [Source(name, _body(request), length, key and f"{key}:0")]
    files = _parts(request)
    # An option in the form would be dropped unseen, and the file sent without it.
    if not files or request.POST or name:
        raise HttpError(422, "A multipart body holds files only, with their own names. Options go in the query.")
    return [
        Source(file.name or "", file.chunks(CHUNK), file.size, key and f"{key}:{n}") for n, file in enumerate(files)
    ]
