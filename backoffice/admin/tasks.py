"""A change that asks its questions in a form, such as pausing an account or attaching a protocol."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from backoffice.admin.pages import draw, url_of, who
from backoffice.phrases import MAX_TEXT, Refusal
from backoffice.separators import split_list
from backoffice.wording import say


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"), required=False, max_length=MAX_TEXT, help_text=_("It is kept in the event trail.")
    )


class WhyForm(ReasonForm):
    """The reason is required."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["reason"].required = True


class WordsField(forms.CharField):
    """Several codes or names, as people list them."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return split_list(super().clean(value))


@dataclass(frozen=True)
class Done:
    message: object
    row: Model | None = None  # whose page comes next, if not the task's own row
    secret: str = ""  # shown once, on a page of its own: a message would be stored


@dataclass(frozen=True, kw_only=True)
class Task[M: Model]:
    name: str
    label: object
    permission: str
    # Takes the row (unless the task makes one), `by`, and the form's fields by name. It may raise a Refusal.
    run: Callable[..., Done]
    form: type[forms.Form] = ReasonForm
    intro: object = ""
    initial: Callable[[M], dict[str, Any]] = lambda row: {}
    applies: Callable[[M], object] = lambda row: True  # whether the row's page offers it
    overwrites: bool = False  # its form holds the row's values, so a stale one would undo a colleague's change
    asks: bool = True  # False where its button is all that it takes


def version_of(values: dict[str, Any]) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


def refuse_stale(request: HttpRequest, version: str) -> HttpResponse | None:
    if request.POST.get("version", version) == version:
        return None
    messages.error(request, _("Someone changed this while you were editing it. Nothing was saved: look again."))
    return HttpResponseRedirect(request.path)


def ask(task: Task[Any], request: HttpRequest, model: type[Model], row: Model | None = None) -> HttpResponse:
    back = url_of(row) if row else url_of(model, "changelist")
    initial = task.initial(row) if row else {}
    version = version_of(initial) if task.overwrites else ""
    if refused := refuse_stale(request, version):
        return refused
    form = task.form(request.POST if request.method == "POST" else None, initial=initial)
    page = {"title": f"{task.label}: {row}" if row else task.label, "label": task.label}
    if form.is_valid():
        try:
            done = task.run(*filter(None, [row]), by=who(request), **form.cleaned_data)
        except Refusal as refusal:
            if not task.asks:
                messages.error(request, say(refusal.why))
                return HttpResponseRedirect(back)
            form.add_error(None, say(refusal.why))
        else:
            back = url_of(done.row) if done.row else back
            if done.secret:
                return draw(request, "console/secret.html", status=200, done=done, back=back, **page)
            messages.success(request, str(done.message))
            return HttpResponseRedirect(back)
    return draw(
        request, "console/form.html", status=200, form=form, version=version, intro=task.intro, back=back, **page
    )
