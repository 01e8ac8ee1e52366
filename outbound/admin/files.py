"""The list of outbound files, and a file's page."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.db.models import BooleanField, ExpressionWrapper, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.download import download
from backoffice.admin.pages import Button, Notice, url_of
from backoffice.admin.tasks import Done, ReasonForm, Task
from backoffice.phrases import phrase
from backoffice.wording import link
from outbound.admin.outlook import error_words, outlook, status_badge, status_words
from outbound.admin.receipt import has_receipt, receipt
from outbound.admin.story import corrections, sta_states
from outbound.admin.upload import advise, recipients_of, upload
from outbound.approve import APPROVE
from outbound.attach import attach
from outbound.filters import OutboundFilter
from outbound.lines import AWAITING_APPROVAL
from outbound.models import OutboundFile
from outbound.moves import file_event
from outbound.requeue import REQUEUE, RESEND_REJECTED
from outbound.statuses import AT_STA, FINISHED, Cause, Status
from outbound.stop import CANCEL, PAUSE
from outbound.tidy import CLEAR, DISMISS
from retries.admin.items import deliveries

SUBMIT, READ = "outbound.add_outboundfile", "outbound.download_outboundfile"


class AttachForm(ReasonForm):
    protocol = forms.CharField(label=_("Protocol"), help_text=_("As STA Web shows it, like 1.474."))
    other_bytes = forms.BooleanField(
        label=_("Its content differs from this record's, as when it was compressed first"), required=False
    )
    field_order = ["protocol", "other_bytes"]


def _attach(file: OutboundFile, **fields: Any) -> Done:
    attach(file_id=file.pk, **fields)
    return Done(gettext("The protocol was attached, and this record is held."))


def _download(request: HttpRequest, file: OutboundFile) -> HttpResponseBase:
    trace = file_event(file, "downloaded", phrase("Its content was downloaded."), by=request.user.get_username())
    return download(request, file, file.path, file.file_name, trace)


@admin.register(OutboundFile)
class OutboundFileAdmin(ConsoleAdmin[OutboundFile]):
    ordering = ["-created_at", "-id"]
    filter_set = OutboundFilter
    list_display = ["file_name", "file_type", "standing", "protocol", "size", "account", "created_at"]
    facts = [
        *("protocol", "former", "file_type", "source_system", "account", "period", "place", "original", "size"),
        *("checksum", "note", "addressees", "submitted_by", "approved_by", "created_at", "transmitted_at"),
        *("completed_at", "id"),
    ]
    exported = [
        *("id", "protocol", "file_name", "file_type", "source_system", "account", "state", "why", "period", "note"),
        *("file_size", "checksum", "submitted_by", "approved_by", "created_at", "transmitted_at", "completed_at"),
    ]
    operations = [APPROVE, REQUEUE, RESEND_REJECTED, PAUSE, CANCEL, DISMISS, CLEAR]
    tasks = [
        Task(
            name="attach",
            label=_("Attach a protocol"),
            permission="outbound.attach_outboundfile",
            form=AttachForm,
            intro=_("If someone filed this by hand in STA Web, give that protocol. The file is then not sent again."),
            applies=lambda file: file.account and file.status not in AT_STA and not file.transmitted_at,
            run=_attach,
        )
    ]
    stories = [sta_states, corrections, lambda request, file: deliveries(file.pk)]

    def get_urls(self) -> list[URLPattern]:
        return [
            *super().get_urls(),
            self.route("add", upload, SUBMIT),
            self.route("advise", advise, SUBMIT),
            self.row_route("content", _download, READ),
            self.row_route("receipt", receipt),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[OutboundFile]:
        files = super().get_queryset(request).annotate(awaiting=ExpressionWrapper(AWAITING_APPROVAL, BooleanField()))
        # A join would lead the planner away from the index that gives the order.
        return files.prefetch_related("account")

    def list_buttons(self, request: HttpRequest) -> list[Button]:
        send = Button(gettext("Send files"), url_of(OutboundFile, "add"), primary=True)
        return [send] if request.user.has_perm(SUBMIT) else []

    def buttons(self, request: HttpRequest, row: OutboundFile) -> list[Button]:
        first, last = [], []
        if row.cause in {Cause.REJECTED, Cause.INCONSISTENT, Cause.REFUSED} and request.user.has_perm(SUBMIT):
            form = f"{url_of(OutboundFile, 'add')}?{urlencode({'corrects': row.pk})}"
            first.append(Button(gettext("Send corrected file"), form, primary=True))
        if row.has_content and request.user.has_perm(READ):
            last.append(Button(gettext("Download"), url_of(row, "content")))
        if has_receipt(row):
            last.append(Button(gettext("Receipt"), url_of(row, "receipt")))
        return first + super().buttons(request, row) + last

    def badge(self, row: OutboundFile) -> str:
        return status_badge(row)

    def notice(self, row: OutboundFile) -> Notice:
        return outlook(row)

    def changing(self, row: OutboundFile) -> bool:
        # Responses and deliveries come a little after the verdict.
        return row.status not in FINISHED or timezone.now() - row.updated_at < timedelta(minutes=2)

    @admin.display(description=_("status"))
    def standing(self, file: OutboundFile) -> str:
        if file.stop_request:
            remark = gettext("Stop requested")
        elif vars(file)["awaiting"]:
            remark = gettext("Awaiting approval")
        elif file.status == Status.UPLOADING:
            remark = f"{100 * file.progress // max(file.file_size, 1)}%"
        else:
            remark = file.get_cause_display()
        return format_html("{} <small>{}</small>", status_badge(file), remark)

    @admin.display(description=_("status"))
    def state(self, file: OutboundFile) -> str:
        return status_words(file)

    @admin.display(description=_("last error"))
    def why(self, file: OutboundFile) -> str:
        return error_words(file)

    @admin.display(description=_("size"))
    def size(self, file: OutboundFile) -> str:
        return filesizeformat(file.file_size) if file.file_size else ""  # a record of a protocol alone has none

    @admin.display(description=_("former protocols"))
    def former(self, file: OutboundFile) -> str:
        return ", ".join(file.former_protocols.values_list("protocol", flat=True))

    @admin.display(description=_("part of its filing"))
    def place(self, file: OutboundFile) -> str:
        return f"{file.part} / {file.parts}" if file.filing else ""

    @admin.display(description=_("corrects"))
    def original(self, file: OutboundFile) -> str:
        original = OutboundFile.objects.filter(pk=file.corrects).first()
        return link(url_of(original), original) if original else file.corrects or ""

    @admin.display(description=_("recipients"))
    def addressees(self, file: OutboundFile) -> str:
        return ", ".join(recipients_of(file))
