"""Pause and resume, alike for accounts and file types."""

from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.tasks import Done, Task, WhyForm
from backoffice.wording import brasilia
from staws import accounts
from staws.models import Account, FileType


def _pause(target: Account | FileType, *, by: str, reason: str) -> Done:
    accounts.pause(target=target, by=by, reason=reason)
    return Done(gettext("%(name)s was paused.") % {"name": target})


def _resume(target: Account | FileType, *, by: str, reason: str) -> Done:
    accounts.resume(target=target, by=by, reason=reason)
    return Done(gettext("%(name)s was resumed.") % {"name": target})


def pausing(permission: str, effect: object) -> list[Task[Any]]:
    return [
        Task(
            name="pause",
            label=_("Pause"),
            permission=permission,
            form=WhyForm,
            intro=effect,
            applies=lambda row: not row.paused_at,
            run=_pause,
        ),
        Task(name="resume", label=_("Resume"), permission=permission, applies=lambda row: row.paused_at, run=_resume),
    ]


def why_paused(target: Account | FileType) -> str:
    """Empty unless it is paused."""
    if not target.paused_at:
        return ""
    facts = {"name": target, "who": target.paused_by, "when": brasilia(target.paused_at), "why": target.pause_reason}
    return gettext("%(name)s was paused by %(who)s on %(when)s: %(why)s") % facts
