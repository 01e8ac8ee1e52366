"""The pages for people and their roles."""

from typing import Any

import django.contrib.auth.admin  # noqa: F401 (registers what is replaced below)
from django import forms
from django.contrib import admin
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import Group, User
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.tasks import Done, ReasonForm, Task
from backoffice.wording import badge
from sta_connector.logins.codes import device_of, reset_two_step
from sta_connector.logins.lockout import is_held_back, is_locked, unlock
from sta_connector.logins.trail import subject_of
from sta_connector.logins.users import access_of, add_user, reset_password, set_access
from sta_connector.roles import ROLES

admin.site.unregister([User, Group])


class RolesForm(ReasonForm):
    email = forms.EmailField(label=_("E-mail"), required=False, max_length=254)
    roles = forms.MultipleChoiceField(
        label=_("Roles"),
        choices=lambda: [(name, f"{role.label}: {role.summary}") for name, role in ROLES.items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


class AccessForm(RolesForm):
    active = forms.BooleanField(label=_("May log in"), required=False)
    field_order = ["email", "roles", "active"]


class PasswordForm(ReasonForm):
    password = forms.CharField(
        label=_("Password"), strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )
    field_order = ["password"]


class NewUserForm(PasswordForm, RolesForm):
    username = UsernameField(label=_("Username"), max_length=150, validators=[UnicodeUsernameValidator()])
    field_order = ["username", "password", "email", "roles"]


def _add(**fields: Any) -> Done:
    return Done(gettext("The user was added."), add_user(**fields))


def _set_access(user: User, **fields: Any) -> Done:
    set_access(user=user, **fields)
    return Done(gettext("The user's access was saved."))


def _reset_password(user: User, **fields: Any) -> Done:
    reset_password(user=user, **fields)
    return Done(gettext("The password was reset, and the user's sessions have ended."))


def _unlock(user: User, *, by: str, reason: str) -> Done:
    unlock(user=user, by=by, reason=reason)
    return Done(gettext("The user was unlocked."))


def _reset_two_step(user: User, *, by: str, reason: str) -> Done:
    reset_two_step(user=user, by=by, reason=reason)
    return Done(gettext("Two-step login was reset, and the user's sessions have ended."))


@admin.register(User)
class UserAdmin(ConsoleAdmin[User]):
    ordering = ["username"]
    list_display = ["username", "email", "description", "badge", "last_login"]
    facts = ["email", "description", "two_step", "date_joined", "last_login"]
    list_tasks = [Task(name="add", label=_("Add user"), permission="auth.add_user", form=NewUserForm, run=_add)]
    tasks = [
        Task(
            name="access",
            label=_("Change access"),
            permission="auth.change_user",
            form=AccessForm,
            initial=access_of,
            overwrites=True,
            run=_set_access,
        ),
        Task(
            name="password",
            label=_("Reset the password"),
            permission="auth.change_user",
            form=PasswordForm,
            run=_reset_password,
        ),
        Task(name="unlock", label=_("Unlock"), permission="auth.change_user", applies=is_held_back, run=_unlock),
        Task(
            name="reset_two_step",
            label=_("Reset two-step login"),
            permission="auth.change_user",
            intro=_("Their app and recovery codes stop working. Whoever has their password can set up a new app."),
            applies=device_of,
            run=_reset_two_step,
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("groups")

    @admin.display(description=_("roles"))
    def description(self, user: User) -> str:
        return ", ".join(str(ROLES[name].label) for name in access_of(user)["roles"])

    @admin.display(description=_("two-step login"))
    def two_step(self, user: User) -> bool:
        return device_of(user) is not None

    @admin.display(description=_("state"))
    def badge(self, row: User) -> str:
        if not access_of(row)["active"]:
            return badge("idle", gettext("No access"))
        return badge("failed", gettext("Locked out")) if is_locked(row) else badge("active", gettext("Active"))

    def subject(self, row: User) -> str:
        return subject_of(row)

    def find_subject(self, request: HttpRequest, subject: str) -> User | None:
        return User.objects.filter(username=subject[5:]).first() if subject.startswith("user:") else None
