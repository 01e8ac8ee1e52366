"""Add a file type, or change its policy."""

from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q

from backoffice.events import event, record
from backoffice.phrases import Phrase, Refusal, joined, phrase
from backoffice.wording import labels
from staws.accounts import subject_of
from staws.file_types import clean_name, find_type
from staws.models import FileType
from staws.systems import clean_systems


def add_type(*, name: str, **fields: Any) -> FileType:
    kind = find_type(name)
    if not kind._state.adding:
        raise Refusal(phrase("That is type {name}, which is listed already.", name=kind))
    set_policy(kind=kind, **fields | {"system": fields["system"] or kind.system})
    return kind


def _change(name: str, *values: object) -> Phrase:
    old, new = ((phrase("Yes") if v else phrase("No")) if isinstance(v, bool) else v or "-" for v in values)
    field = getattr(FileType._meta.get_field(name), "verbose_name", name)
    return phrase("{field}: {old} → {new}", field=labels([field]), old=old, new=new)


def set_policy(*, kind: FileType, by: str, reason: str, **policy: Any) -> bool:
    """False if there was nothing to change."""
    adding = kind._state.adding
    policy["code"] = code = policy["code"] and clean_name(policy["code"])
    policy["system"] = "".join(clean_systems([policy["system"]]))
    policy["final_state"] = policy["final_state"] or None
    taken = Refusal(phrase("Another type has {code} as its name or its code.", code=code or kind.name))
    if code and FileType.objects.filter(Q(name=code) | Q(code=code)).exclude(pk=kind.pk).exists():
        raise taken
    changes = {name: [getattr(kind, name), value] for name, value in policy.items() if value != getattr(kind, name)}
    if not changes and not adding:
        return False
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
    return True
