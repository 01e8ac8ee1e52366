"""File types and their policy."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import Notice
from backoffice.admin.tasks import Done, ReasonForm, Task
from backoffice.events import event, record
from backoffice.phrases import Phrase, Refusal, joined, phrase
from backoffice.wording import badge, labels
from staws.accounts import subject_of
from staws.admin.pausing import pausing, why_paused
from staws.file_types import clean_name, find_type
from staws.models import FileType
from staws.systems import clean_systems

POLICY = ["code", "system", "description", "ordered", "compress", "needs_approval", "final_state"]


class PolicyForm(ReasonForm):
    shown = POLICY

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields = forms.fields_for_model(FileType, self.shown) | self.fields


class TypeForm(PolicyForm):
    shown = ["name", *POLICY]


def _add(*, name: str, **fields: Any) -> Done:
    kind = find_type(name)
    if not kind._state.adding:
        raise Refusal(phrase("That is type {name}, which is listed already.", name=kind))
    return _save(kind, **fields | {"system": fields["system"] or kind.system})


def _change(name: str, *values: object) -> Phrase:
    old, new = ((phrase("Yes") if v else phrase("No")) if isinstance(v, bool) else v or "-" for v in values)
    field = getattr(FileType._meta.get_field(name), "verbose_name", name)
    return phrase("{field}: {old} → {new}", field=labels([field]), old=old, new=new)


def _save(kind: FileType, *, by: str, reason: str, **policy: Any) -> Done:
    adding = kind._state.adding
    policy["code"] = code = policy["code"] and clean_name(policy["code"])
    policy["system"] = "".join(clean_systems([policy["system"]]))
    policy["final_state"] = policy["final_state"] or None
    taken = Refusal(phrase("Another type has {code} as its name or its code.", code=code or kind.name))
    if code and FileType.objects.filter(Q(name=code) | Q(code=code)).exclude(pk=kind.pk).exists():
        raise taken
    changes = {name: [getattr(kind, name), value] for name, value in policy.items() if value != getattr(kind, name)}
    if not changes and not adding:
        return Done(gettext("Nothing was changed."))
    vars(kind).update(policy)
    listed = joined([_change(name, old, new) for name, (old, new) in changes.items()], ", ")
    if adding:
        happened, words = "filetype.added", phrase("Type {name} was added. {changes}", name=kind, changes=listed)
    else:
        happened, words = "filetype.changed", phrase("Type {name} was changed. {changes}", name=kind, changes=listed)
    try:
        with transaction.atomic():
            kind.save(force_insert=adding, update_fields=None if adding else list(changes))
            record(event(happened, subject_of(kind), words, by=by, reason=reason, data=changes))
    except IntegrityError:
        raise taken from None
    return Done(gettext("Type %(name)s was saved.") % {"name": kind}, kind)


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
