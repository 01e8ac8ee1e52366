"""The upload form: `submit`, with all of its options."""

from collections.abc import Callable
from dataclasses import astuple
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from backoffice import content
from backoffice.admin.pages import draw, url_of, who
from backoffice.admin.tasks import WordsField
from backoffice.phrases import Refusal
from backoffice.wording import say
from config_overrides.catalog import MAX_FILE_MIB
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.statuses import Status
from outbound.submit import Receipt, Submission, submit
from staws.admin.pausing import why_paused
from staws.client.results import Party
from staws.file_types import find_type
from staws.models import Account, FileType

# Each takes an account and a type's name, and gives the period that is most likely meant, or empty text.
period_suggesters: list[Callable[[Account, str], str]] = []


class UploadForm(forms.Form):
    file_type = forms.CharField(
        label=_("Type"),
        widget=forms.TextInput({"list": "types", "autocomplete": "off"}),
        help_text=_("A name like ACOS010, or a document code like 4010."),
    )
    account = forms.ModelChoiceField(Account.objects.all(), label=_("Account"))
    period = forms.CharField(label=_("Reference period"), required=False, help_text=_("Like 01/2027 or 31/01/2027."))
    recipients = WordsField(label=_("Recipients"), required=False, help_text=_("Like 12345/0001, if not for BCB."))
    note = forms.CharField(label=_("Note"), required=False, help_text=_("It goes to STA with each file."))
    compress = forms.BooleanField(label=_("Compress each file as a ZIP"), required=False)
    together = forms.BooleanField(
        label=_("These files are one filing: they go in name order, and a failure holds back the rest"), required=False
    )
    allow_duplicate = forms.BooleanField(label=_("Send it even if the same content was sent before"), required=False)

    def __init__(self, data: Any, original: OutboundFile | None, initial: dict[str, str]) -> None:
        super().__init__(data, initial=initial)
        if len(accounts := list(Account.objects.all())) == 1:
            self._fix("account", accounts[0].pk)
        if original:
            self._fix("file_type", original.file_type)
            self.initial.setdefault("account", original.account_id)
            if original.period:
                self._fix("period", original.period)
            self.initial["recipients"] = recipients_of(original)

    def _fix(self, name: str, value: object) -> None:
        self.initial[name], self.fields[name].disabled = value, True


def recipients_of(file: OutboundFile) -> list[str]:
    """As people type them."""
    return ["{}/{}.{}".format(*astuple(Party(**each))).rstrip("./") for each in file.recipients or ()]


def upload(request: HttpRequest) -> HttpResponse:
    original = _original(request)
    linked = {name: request.GET[name] for name in ("file_type", "account", "period") if name in request.GET}
    form = UploadForm(request.POST if request.method == "POST" else None, original, linked)
    # The page's script asks for JSON, so that the chosen files stay chosen if the form is refused.
    scripted = request.get_preferred_type(["text/html", "application/json"]) == "application/json"
    if form.is_valid() and (onward := _submit(request, form, original)):
        return JsonResponse({"next": onward}) if scripted else HttpResponseRedirect(onward)
    if scripted and form.is_bound:
        errors = [f"{field.label}: {error}" for field in form for error in field.errors]
        return JsonResponse({"errors": [*form.non_field_errors(), *errors]})
    return draw(
        request,
        "outbound/upload.html",
        title=gettext("Send corrected file") if original else gettext("Send files"),
        form=form,
        original=original,
        types=FileType.objects.all(),
        has_account=Account.objects.exists(),
        max_files=settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        max_mib=MAX_FILE_MIB(),
        back=url_of(original) if original else url_of(OutboundFile, "changelist"),
    )


def _original(request: HttpRequest) -> OutboundFile | None:
    if not (key := request.GET.get("corrects", "")).isprintable():
        raise Http404
    return get_object_or_404(OutboundFile, pk=key, status=Status.FAILED) if key else None


def _submit(request: HttpRequest, form: UploadForm, original: OutboundFile | None) -> str:
    """Where to go next. Empty if no file was accepted, and the form then says why."""
    sources = [
        Source(each.name or "", each.chunks(content.CHUNK), each.size) for each in request.FILES.getlist("files")
    ]
    if not sources:
        form.add_error(None, gettext("Choose at least one file."))
        return ""
    try:
        receipts = list(submit(sources, Submission(by=who(request), corrects=original, **form.cleaned_data)))
    except Refusal as refusal:
        form.add_error(None, say(refusal.why))
        return ""
    accepted = [receipt.file for receipt in receipts if receipt.file]
    refusals = [_refused(receipt) for receipt in receipts if receipt.refusal]
    if not accepted:
        form.add_error(None, forms.ValidationError(refusals))
        return ""
    count = len(accepted)
    messages.success(
        request, ngettext("%(count)s file was queued.", "%(count)s files were queued.", count) % {"count": count}
    )
    for words in refusals:
        messages.error(request, words)
    return url_of(accepted[0]) if len(receipts) == 1 else url_of(OutboundFile, "changelist")


def _refused(receipt: Receipt) -> str:
    return gettext("Refused %(name)s: %(why)s") % {"name": receipt.name, "why": say(receipt.refusal)}


def advise(request: HttpRequest) -> JsonResponse:
    """What the form says about a type as soon as it is typed."""
    try:
        kind = find_type(request.GET.get("file_type", ""))
    except Refusal as refusal:
        return JsonResponse({"advice": say(refusal.why), "period": ""})
    advice = [
        f"{kind.name}: {kind.description}." if kind.description else "",
        gettext("This type is not listed here, so check its spelling.") if kind._state.adding else "",
        gettext("It needs approval by a second person.") if kind.needs_approval else "",
        gettext("It is compressed as a ZIP.") if kind.compress else "",
        why_paused(kind),
    ]
    accounts = [each for each in Account.objects.all() if str(each.pk) == request.GET.get("account")]
    periods = (suggest(account, kind.name) for account in accounts for suggest in period_suggesters)
    return JsonResponse({"advice": " ".join(filter(None, advice)), "period": next(filter(None, periods), "")})
