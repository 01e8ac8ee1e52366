"""The list of inbound files, and a file's page."""

import re

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.template.defaultfilters import filesizeformat
from django.template.loader import render_to_string
from django.urls import URLPattern
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.download import download
from backoffice.admin.pages import Button, Notice, unless_stopped, url_of, who
from backoffice.events import record
from backoffice.models import Event
from backoffice.phrases import phrase
from backoffice.wording import badge, brasilia, say
from inbound.filters import InboundFilter
from inbound.models import InboundFile, Status
from inbound.operations import DISMISS, FETCH, HAND_ON
from inbound.preview import preview
from inbound.summary import file_event
from retries.admin.items import deliveries
from staws.admin.accounts import standstill

READ = "inbound.download_inboundfile"


def preview_panel(request: HttpRequest, file: InboundFile, *, heading: str = "") -> str:
    """A preview shows content, so it takes the same permission as a download. Each reader is recorded once."""
    if file.status != Status.RECEIVED or not request.user.has_perm(READ):
        return ""
    readers = Event.objects.filter(subject=file.pk).values_list("kind", "by")
    if ("inbound.previewed", who(request)) not in readers:
        record(file_event(file, "inbound.previewed", phrase("Its content was previewed."), by=who(request)))
    return render_to_string("inbound/preview.html", {"heading": heading, "pieces": preview(file.path)})


def _download(request: HttpRequest, file: InboundFile) -> HttpResponseBase:
    if file.status != Status.RECEIVED:  # until then the stored bytes are partial or unverified
        raise Http404
    trace = file_event(file, "inbound.downloaded", phrase("Its content was downloaded."), by=who(request))
    return download(request, file, file.path, re.sub(r"[/\\\s]+", "_", str(file)), trace)


@admin.register(InboundFile)
class InboundFileAdmin(ConsoleAdmin[InboundFile]):
    ordering = ["-available_at", "-id"]
    filter_set = InboundFilter
    list_display = ["name", "file_type", "badge", "protocol", "origin", "size", "account", "available_at"]
    facts = [
        *("protocol", "origin", "file_type", "system", "account", "sender", "size", "checksum", "note"),
        *("available_at", "received_at", "id"),
    ]
    exported = [
        *("id", "protocol", "file_name", "file_type", "system", "account", "status", "origin", "sender", "note"),
        *("file_size", "checksum", "available_at", "received_at"),
    ]
    operations = [FETCH, HAND_ON, DISMISS]
    stories = [lambda request, file: deliveries(file.pk)]
    panels = [preview_panel]

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.row_route("content", _download, READ)]

    def get_queryset(self, request: HttpRequest) -> QuerySet[InboundFile]:
        return super().get_queryset(request).prefetch_related("account")

    def buttons(self, request: HttpRequest, row: InboundFile) -> list[Button]:
        readable = row.status == Status.RECEIVED and request.user.has_perm(READ)
        first = [Button(gettext("Download"), url_of(row, "content"), primary=True)] if readable else []
        return first + super().buttons(request, row)

    def notice(self, row: InboundFile) -> Notice | None:
        match row.status:
            case Status.WAITING:
                words = gettext("It stays at STA until someone downloads it, which marks it as received there.")
                return Notice("" if row.dismissed else "warn", [words])
            case Status.QUEUED | Status.DOWNLOADING if held := standstill(row.account):
                return held
            case Status.QUEUED if row.error and row.download_at:
                words = gettext("The next attempt is at %(time)s.") % {"time": brasilia(row.download_at)}
                return unless_stopped("receive", Notice("warn", [say(row.error), words]))
            case Status.QUEUED:
                words = gettext("It is downloaded as soon as a transfer slot is free.")
                return unless_stopped("receive", Notice("busy", [words]))
            case Status.DOWNLOADING:
                progress = (row.bytes_received, row.file_size) if row.file_size else None
                return unless_stopped(
                    "receive", Notice("busy", [gettext("It is being downloaded from STA.")], progress)
                )
            case Status.GONE:
                return Notice("bad", [gettext("STA no longer offers it. Ask its sender for it."), say(row.error)])
        return None

    def changing(self, row: InboundFile) -> bool:
        return row.status in {Status.QUEUED, Status.DOWNLOADING}

    @admin.display(description=_("name"))
    def name(self, file: InboundFile) -> str:
        return str(file)

    @admin.display(description=_("status"))
    def badge(self, row: InboundFile) -> str:
        tone = "idle" if row.dismissed else "bad" if row.status == Status.GONE else row.status
        return badge(tone, row.get_status_display())

    @admin.display(description=_("size"))
    def size(self, file: InboundFile) -> str:
        return "" if file.file_size is None else filesizeformat(file.file_size)
