"""Logins, and changes to one's own password, in the event trail."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.forms import AdminPasswordChangeForm
from django.contrib.auth import signals
from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest

from backoffice.events import event, record
from backoffice.phrases import Phrase, phrase


def subject_of(user: User) -> str:
    return f"user:{user.username}"


def _record(kind: str, user: User, words: Phrase, request: HttpRequest | None, *, by: str) -> None:
    record(event(kind, subject_of(user), words, by=by, data={"address": request and request.META.get("REMOTE_ADDR")}))


@receiver(signals.user_logged_in)
def _logged_in(request: HttpRequest, user: User, **kwargs: Any) -> None:
    _record("user.login", user, phrase("{name} logged in.", name=user), request, by=user.username)


@receiver(signals.user_logged_out)
def _logged_out(request: HttpRequest, user: User | None, **kwargs: Any) -> None:
    if user:
        _record("user.logout", user, phrase("{name} logged out.", name=user), request, by=user.username)


@receiver(signals.user_login_failed)
def _refused(credentials: dict[str, str], request: HttpRequest | None = None, **kwargs: Any) -> None:
    # A name that is nobody's is not kept: it may be a password typed in the wrong box.
    if user := User.objects.filter(username=credentials.get("username")).first():
        _record("user.refused", user, phrase("A login as {name} was refused.", name=user), request, by="")


class OwnPasswordForm(AdminPasswordChangeForm):
    @transaction.atomic
    def save(self, commit: bool = True) -> Any:
        user: Any = super().save(commit)
        words = phrase("{name} changed their password.", name=user)
        record(event("user.password", subject_of(user), words, by=user.username))
        return user


admin.site.password_change_form = OwnPasswordForm
