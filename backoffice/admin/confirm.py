"""An operation's two steps in the admin: a preview, and its confirmation."""

from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _

from backoffice import previews
from backoffice.admin.lists import terms
from backoffice.admin.pages import draw, url_of, who
from backoffice.admin.paging import flipped
from backoffice.admin.tasks import ReasonForm
from backoffice.models import Preview
from backoffice.operations import Operation
from backoffice.phrases import Refusal, phrase
from backoffice.wording import say

if TYPE_CHECKING:
    from backoffice.admin.console import ConsoleAdmin

SAMPLE = 8


def confirm(pages: ConsoleAdmin[Any], operation: Operation[Any], request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return HttpResponseRedirect(_way_back(pages, request))
    try:
        if "preview" not in request.POST:
            preview = previews.take(operation, _chosen(pages, operation, request), by=who(request))
            return _show(pages, operation, request, preview, _form(preview))
        preview = previews.find(operation, request.POST["preview"], by=who(request))
        form = _form(preview, request.POST)
        if not form.is_valid():
            return _show(pages, operation, request, preview, form)
        outcome = previews.carry_out(operation, preview, reason=form.cleaned_data["reason"])
    except Refusal as refusal:
        messages.error(request, say(refusal.why))
    else:
        for done, line in outcome.lines():
            messages.add_message(request, messages.SUCCESS if done else messages.WARNING, say(line))
    return HttpResponseRedirect(_way_back(pages, request))


def _chosen(pages: ConsoleAdmin[Any], operation: Operation[Any], request: HttpRequest) -> QuerySet[Any]:
    """Oldest first, so that rows which return to a queue keep their order."""
    rows, everything = pages.matching(request), request.POST.get("select_across") == "1"
    ids = [pk for text in request.POST.getlist(ACTION_CHECKBOX_NAME) if (pk := pages.parse_id(text)) is not None]
    if not operation.bulk and (everything or len(ids) > 1):
        raise Refusal(phrase("This is done to one row at a time, from its own page."))
    if not everything and not ids:
        raise Refusal(phrase("Select some rows first."))
    return (rows if everything else rows.filter(pk__in=ids)).order_by(*flipped(rows))


def _form(preview: Preview, data: Any = None) -> forms.Form:
    form = ReasonForm(data)
    form.fields["reason"].required = preview.count > 1 or bool(preview.warnings)
    return form


def _show(
    pages: ConsoleAdmin[Any], operation: Operation[Any], request: HttpRequest, preview: Preview, form: forms.Form
) -> HttpResponse:
    sample = pages.get_queryset(request).filter(pk__in=previews.first_ids(preview, SAMPLE))
    return draw(
        request,
        "console/confirm.html",
        title=_("Confirm: %(action)s") % {"action": say(operation.label)},
        label=say(operation.label),
        preview=preview,
        count=preview.count,
        sample=[(row, url_of(row)) for row in sample],
        others=max(0, preview.count - SAMPLE),
        form=form,
        row=request.POST.get("row", ""),
        back=_way_back(pages, request),
    )


def _way_back(pages: ConsoleAdmin[Any], request: HttpRequest) -> str:
    """The row's page if the operator came from there and it still exists, and else the list as it was filtered."""
    if row := pages.get_object(request, request.POST.get("row", "")):
        return url_of(row)
    return f"{url_of(pages.model, 'changelist')}?{urlencode(terms(request))}".rstrip("?")
