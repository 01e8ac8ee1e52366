"""Logins in the event trail."""

from typing import Any

from axes.signals import user_locked_out
from django.contrib.auth import signals
from django.contrib.auth.models import User
from django.dispatch import receiver
from django.http import HttpRequest

from backoffice.events import event, record
from backoffice.phrases import Phrase, phrase


def subject_of(user: User) -> str:
    return f"user:{user.username}"


def find_user(typed: str) -> User | None:
    """By name, in any case. `createsuperuser` can make two that differ only in case, so the exact one comes first."""
    if not (name := typed.strip()).isprintable():
        return None
    return User.objects.filter(username=name).first() or User.objects.filter(username__iexact=name).first()


def note(kind: str, user: User, words: Phrase, request: HttpRequest | None, *, by: str = "") -> None:
    record(event(kind, subject_of(user), words, by=by, data={"address": request and request.META.get("REMOTE_ADDR")}))


@receiver(signals.user_logged_in)
def _logged_in(request: HttpRequest, user: User, **kwargs: Any) -> None:
    note("user.login", user, phrase("{name} logged in.", name=user), request, by=user.username)


@receiver(signals.user_logged_out)
def _logged_out(request: HttpRequest, user: User | None, **kwargs: Any) -> None:
    if user:
        note("user.logout", user, phrase("{name} logged out.", name=user), request, by=user.username)


@receiver(signals.user_login_failed)
def _refused(credentials: dict[str, str], request: HttpRequest | None = None, **kwargs: Any) -> None:
    # A name that is nobody's is not kept: it may be a password typed in the wrong box.
    if user := find_user(credentials.get("username", "")):
        note("user.refused", user, phrase("A login as {name} was refused.", name=user), request)


@receiver(user_locked_out)
def _locked(request: Any, **kwargs: Any) -> None:
    # The signal also comes for each attempt during the lock, which django-axes does not count.
    if request.axes_failures_since_start and (user := find_user(request.axes_credentials["username"])):
        note("user.locked", user, phrase("{name} was locked out after too many wrong passwords.", name=user), request)
