"""File types and their policy."""

from typing import Any

from django import forms
from django.contrib import admin
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import Notice
from backoffice.admin.tasks import Done, ReasonForm, Task
from backoffice.wording import badge
from staws.accounts import subject_of
from staws.admin.pausing import pausing, why_paused
from staws.models import FileType
from staws.policies import add_type, set_policy

POLICY = ["code", "system", "description", "ordered", "compress", "needs_approval", "final_state"]


class PolicyForm(ReasonForm):
    shown = POLICY

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields = forms.fields_for_model(FileType, self.shown) | self.fields


class TypeForm(PolicyForm):
    shown = ["name", *POLICY]


def _saved(kind: FileType) -> Done:
    return Done(gettext("Type %(name)s was saved.") % {"name": kind}, kind)


def _add(**fields: Any) -> Done:
    return _saved(add_type(**fields))


def _save(kind: FileType, **fields: Any) -> Done:
    return _saved(kind) if set_policy(kind=kind, **fields) else Done(gettext("Nothing was changed."))


@admin.register(FileType)
class FileTypeAdmin(ConsoleAdmin[FileType]):
    ordering = ["name"]
    intro = _("A type that is not listed here can be sent all the same: in order, as given, and with no approval.")
    list_display = ["name", "code", "system", "description", "policy", "badge"]
    facts = POLICY
    list_tasks = [Task(name="add", label=_("Add file type"), permission="staws.add_filetype", form=TypeForm, run=_add)]
    tasks = [
        Task(
            name="edit",
            label=_("Change the policy"),
            permission="staws.change_filetype",
            form=PolicyForm,
            initial=lambda kind: forms.model_to_dict(kind, POLICY),
            overwrites=True,
            run=_save,
        ),
        *pausing("staws.pause_filetype", _("Files of a paused type wait. Those already at STA are still followed.")),
    ]

    @admin.display(description=_("policy"))
    def policy(self, kind: FileType) -> str:
        rules = [
            (kind.needs_approval, gettext("approval")),
            (kind.compress, "ZIP"),
            (not kind.ordered, gettext("any order")),
            (kind.final_state, gettext("ends at state %(code)s") % {"code": kind.final_state}),
        ]
        return ", ".join(words for holds, words in rules if holds)

    @admin.display(description=_("state"))
    def badge(self, row: FileType) -> str:
        return badge("paused", gettext("Paused")) if row.paused_at else badge("active", gettext("Active"))

    def subject(self, row: FileType) -> str:
        return subject_of(row)

    def notice(self, row: FileType) -> Notice | None:
        return Notice("warn", [why_paused(row)]) if row.paused_at else None
