"""Inbound files."""

from typing import Any

from django.http import FileResponse, HttpRequest
from ninja import Query, Router

from inbound.filters import InboundFilter
from inbound.models import InboundFile
from inbound.operations import FETCH
from inbound.reading import open_content
from inbound.summary import summary
from sta_connector.api import paging, schemas
from sta_connector.api.access import allowed
from sta_connector.api.problems import DOCUMENTED
from sta_connector.api.uploads import BINARY
from sta_connector.models import Scope

router = Router(tags=["Inbound files"])
VIEW = "inbound.view_inboundfile"
CONTENT = {200: {"description": "The bytes", "content": {"application/octet-stream": {"schema": BINARY}}}}


@router.get("", response=schemas.ReceivedFiles, openapi_extra=paging.documented(InboundFilter))
def list_received(request: HttpRequest, page: Query[paging.Paging]) -> dict[str, Any]:
    files = allowed(request, Scope.READ, VIEW).theirs(InboundFile.objects.all())
    return paging.page(request, page, InboundFilter, files, newest_by="available_at", show=summary)


@router.get("/{id}", response=schemas.Received, openapi_extra=DOCUMENTED)
def get_received(request: HttpRequest, id: str) -> dict[str, Any]:
    return summary(allowed(request, Scope.READ, VIEW).get(InboundFile.objects.all(), id))


@router.post("/{id}/fetch", response=schemas.Received, openapi_extra=DOCUMENTED)
def fetch_from_sta(request: HttpRequest, id: str, reason: str = "") -> dict[str, Any]:
    """Queue the download of a file that waits at STA. That marks it as received there, for everyone."""
    caller = allowed(request, Scope.DOWNLOAD, FETCH.permission)
    return summary(caller.act(FETCH, id, reason))


@router.get("/{id}/content", openapi_extra={"responses": DOCUMENTED["responses"] | CONTENT})
def download_content(request: HttpRequest, id: str) -> FileResponse:
    caller = allowed(request, Scope.DOWNLOAD, "inbound.download_inboundfile")
    file = caller.get(InboundFile.objects.all(), id)
    return FileResponse(
        open_content(file, by=caller.by),
        as_attachment=True,
        filename=file.protocol,
        content_type="application/octet-stream",
    )
