"""People and their roles. Nobody is renamed or deleted, since the trail and the second-person rule go by name."""

from typing import Any

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.models import Group, User
from django.db import transaction

from backoffice.events import event, record
from backoffice.phrases import Phrase, Refusal, phrase, verbatim
from backoffice.wording import labels
from sta_connector.logins.trail import subject_of
from sta_connector.roles import ADMINISTRATOR, ROLES


def _give_password(user: User, password: str) -> None:
    try:
        password_validation.validate_password(password, user)
    except forms.ValidationError as error:
        raise Refusal(verbatim(" ".join(error.messages))) from None
    user.set_password(password)


def add_user(*, username: str, password: str, email: str, roles: list[str], by: str, reason: str) -> User:
    user = User(username=username, email=email, is_staff=True)
    _give_password(user, password)
    with transaction.atomic():
        if User.objects.filter(username__iexact=username).exists():
            raise Refusal(phrase("A user named {name} exists already.", name=username))
        user.save()
        user.groups.set(Group.objects.filter(name__in=roles))
        record(event("user.added", subject_of(user), added(user, roles), by=by, reason=reason))
    return user


def _named(roles: list[str]) -> Phrase:
    return labels(ROLES[role].label for role in roles)


def access_of(user: User) -> dict[str, Any]:
    held = {group.name for group in user.groups.all()} | ({ADMINISTRATOR} if user.is_superuser else set())
    return {"email": user.email, "roles": [r for r in ROLES if r in held], "active": user.is_active and user.is_staff}


@transaction.atomic
def set_access(*, user: User, email: str, roles: list[str], active: bool, by: str, reason: str) -> None:
    if user.username == by and not (active and ADMINISTRATOR in roles):
        raise Refusal(phrase("You cannot take away your own access. Ask another administrator."))
    before = access_of(user)
    user.email, user.is_active, user.is_staff = email, active, True
    user.is_superuser &= ADMINISTRATOR in roles
    user.save(update_fields=["email", "is_active", "is_staff", "is_superuser"])
    user.groups.set(Group.objects.filter(name__in=roles))
    words = phrase(
        "The access of {name} was changed. Roles: {roles}; before: {before}. {login}",
        name=user,
        roles=_named(roles),
        before=_named(before["roles"]),
        login=phrase("They may log in.") if active else phrase("They may not log in."),
    )
    data = {"before": before, "after": {"email": email, "roles": roles, "active": active}}
    record(event("user.changed", subject_of(user), words, by=by, reason=reason, data=data))


def reset_password(*, user: User, password: str, by: str, reason: str) -> None:
    _give_password(user, password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        record(event("user.password", subject_of(user), password_reset(user), by=by, reason=reason))


def added(user: User, roles: list[str]) -> Phrase:
    return phrase("User {name} was added. Roles: {roles}.", name=user, roles=_named(roles))


def password_reset(user: User) -> Phrase:
    return phrase("The password of {name} was reset.", name=user)
