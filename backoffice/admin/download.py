"""Stored content leaves only as an attachment, and only on record."""

from pathlib import Path

from django.contrib import messages
from django.db.models import Model
from django.http import FileResponse, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.translation import gettext as _

from backoffice.admin.pages import url_of
from backoffice.events import record
from backoffice.models import Event


def download(request: HttpRequest, row: Model, source: Path, name: str, trace: Event) -> HttpResponseBase:
    try:
        stream = source.open("rb")
    except OSError:
        messages.error(request, _("Its content is not in the connector's storage."))
        return HttpResponseRedirect(url_of(row))
    record(trace)
    return FileResponse(stream, as_attachment=True, filename=name, content_type="application/octet-stream")
