"""Where a code is due, the password only makes a session wait for it. Until then the session is a stranger's."""

import time

import django_otp
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponseBase

from sta_connector.logins.codes import device_of
from sta_connector.middleware import Handler

WAITING = "waiting_for_code"
WAIT_SECONDS = 600


def await_code(request: HttpRequest, user: User) -> None:
    auth.logout(request)  # also a new session, which nobody else can have planted
    request.session[WAITING] = [user.pk, user.get_session_auth_hash(), time.time() + WAIT_SECONDS]


def waiting_user(request: HttpRequest) -> User | None:
    pk, password, until = request.session.get(WAITING, [None, "", 0])
    user = User.objects.filter(pk=pk, is_active=True, is_staff=True).first() if time.time() < until else None
    return user if user and user.get_session_auth_hash() == password else None


def admit(request: HttpRequest, user: User) -> None:
    """Call it once a code has been proved."""
    if request.session.pop(WAITING, None):
        auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    django_otp.login(request, device_of(user))


def middleware(respond: Handler) -> Handler:
    """End a session that was not proved with its user's present device: one from before an enrolment or a reset."""

    def checked(request: HttpRequest) -> HttpResponseBase:
        if isinstance(user := request.user, User):
            device, proved = device_of(user), request.session.get(django_otp.DEVICE_ID_SESSION_KEY)
            if proved != (device and device.persistent_id) or (settings.STA_TWO_STEP_REQUIRED and not device):
                auth.logout(request)
        return respond(request)

    return checked


def forget_expired_sessions() -> None:
    SessionStore.clear_expired()
