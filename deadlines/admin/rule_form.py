"""The form that says what is owed. It previews the next due dates."""

from itertools import islice
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.dates import MONTHS_3
from django.utils.translation import gettext_lazy as _

from backoffice.admin.pages import draw, url_of, who
from backoffice.admin.tasks import ReasonForm, refuse_stale, version_of
from backoffice.filters import DayField
from backoffice.phrases import Refusal
from backoffice.wording import say
from deadlines.days import Calendar, month_start
from deadlines.models import Deadline, Occurrence, Schedule, Shift
from deadlines.rules import Rule, add_deadline, change_deadline, draft, revise, rule_of
from deadlines.schedule import due_between
from deadlines.wording import rule_words
from staws.models import Account

PREVIEWED = 6
UNCHOSEN = ("", "—")


class RuleForm(ReasonForm):
    name = forms.CharField(label=_("Name"), max_length=80)
    account = forms.ModelChoiceField(
        Account.objects.all(), label=_("Account"), help_text=_("Files from any account of its institution count.")
    )
    file_type = forms.CharField(label=_("Type"), help_text=_("A name like ACOS010, or a document code like 4010."))
    schedule = forms.ChoiceField(label=_("Rule"), choices=[UNCHOSEN, *Schedule.choices])
    number = forms.IntegerField(label="N", required=False, help_text=_("A month that is too short uses its last."))
    shift = forms.ChoiceField(label=_("On a weekend or holiday"), choices=[UNCHOSEN, *Shift.choices], required=False)
    months = forms.TypedMultipleChoiceField(
        label=_("Only when due in these months"),
        choices=list(MONTHS_3.items()),
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none chosen, every month."),
    )
    lag = forms.IntegerField(
        label=_("How far behind the reference period lies"),
        help_text=_("In months, or in business days for a daily rule. With 1, February's filing is for January."),
    )
    time = forms.TimeField(
        label=_("Time of day in Brasília"),
        input_formats=["%H:%M", "%H:%M:%S", "%Hh%M", "%Hh", "%H"],
        widget=forms.TimeInput({"placeholder": "18:00"}, format="%H:%M"),
        help_text=_("STA must have every byte by then."),
    )
    warn_hours = forms.IntegerField(
        label=_("Hours of warning"), help_text=_("Only business days count, so 24 is one business day before.")
    )
    starts_on = DayField(
        label=_("Owed from"),
        required=False,
        widget=forms.TextInput({"placeholder": _("dd/mm/yyyy")}),
        help_text=_("Due dates before this day are not watched. If empty, today."),
    )
    by_submission = forms.BooleanField(
        label=_("A file that names no period goes by its submission date"), required=False
    )

    def __init__(self, data: Any, deadline: Deadline | None) -> None:
        super().__init__(data, initial=rule_of(deadline) if deadline else {})
        self.order_fields([name for name in self.fields if name != "reason"])
        for name in ["account", "file_type", "starts_on"] if deadline else ["reason"]:
            del self.fields[name]
        if deadline:
            self.fields["reason"].required = "preview" not in (data or {})
        elif len(accounts := Account.objects.all()) == 1:
            self.initial["account"] = accounts[0].pk


def rule_page(request: HttpRequest, deadline: Deadline | None = None) -> HttpResponse:
    version = version_of(rule_of(deadline)) if deadline else ""
    if refused := refuse_stale(request, version):
        return refused
    form, preview = RuleForm(request.POST if request.method == "POST" else None, deadline), {}
    title = _("Change the rule: %(name)s") % {"name": deadline} if deadline else _("Add a deadline")
    if form.is_valid():
        fields = dict(form.cleaned_data)
        others = {name: fields.pop(name) for name in ("account", "file_type", "starts_on", "reason") if name in fields}
        rule = Rule(**fields)
        try:
            if "preview" in request.POST:
                preview = _preview(revise(deadline, rule) if deadline else draft(rule=rule, **others))
            elif deadline:
                change_deadline(deadline=deadline, rule=rule, by=who(request), **others)
                return HttpResponseRedirect(url_of(deadline))
            else:
                return HttpResponseRedirect(url_of(add_deadline(rule=rule, by=who(request), **others)))
        except Refusal as refusal:
            form.add_error(None, say(refusal.why))
    back = url_of(deadline) if deadline else url_of(Deadline, "changelist")
    page = {"title": title, "form": form, "changing": bool(deadline), "preview": preview, "back": back}
    return draw(request, "deadlines/rule.html", status=200, version=version, **page)


def _preview(deadline: Deadline) -> dict[str, Any]:
    first = max(deadline.starts_on, timezone.localdate()) if deadline.pk else deadline.starts_on
    due: list[Occurrence] = list(
        islice(due_between(deadline, Calendar.load(), first, month_start(first, 12 * PREVIEWED)), PREVIEWED)
    )
    return {"rule": rule_words(deadline), "due": due}
