"""Two-step login, by django-otp: an authenticator app's codes (TOTP), and recovery codes that work once each."""

import base64
import hashlib
import math
import re
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone
from django_otp import devices_for_user
from django_otp.oath import TOTP
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from backoffice.events import event, record
from backoffice.phrases import Refusal, phrase
from sta_connector.logins.trail import note, subject_of

RECOVERY_CODES = 10
UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"
WRONG = phrase("That code is wrong, or was used already.")


def device_of(user: User) -> TOTPDevice | None:
    return TOTPDevice.objects.filter(user=user).first()


def recovery_codes_left(user: User) -> int:
    return int(StaticToken.objects.filter(device__user=user).count())


def _tidy(typed: str) -> str:
    return re.sub(r"[\s.-]", "", typed).lower()


def _from_app(code: str) -> bool:
    return len(code) == 6 and code.isdecimal()


def _digest(code: str) -> str:
    # django-otp would store the code itself. Its column holds 16 characters, and a code is 79 random bits.
    return base64.b64encode(hashlib.sha256(_tidy(code).encode()).digest()[:12]).decode()


def _new_recovery_codes(user: User) -> list[str]:
    codes = [
        "-".join("".join(secrets.choice(UNMISTAKABLE) for _ in range(4)) for _ in range(4))
        for _ in range(RECOVERY_CODES)
    ]
    StaticDevice.objects.filter(user=user).delete()
    device = StaticDevice.objects.create(user=user, name="recovery")
    StaticToken.objects.bulk_create(StaticToken(device=device, token=_digest(code)) for code in codes)
    return codes


@transaction.atomic
def enrol(*, user: User, key: str, code: str, request: HttpRequest) -> list[str]:
    """Take on the app that holds `key`, once `code` proves it. The recovery codes are returned, this once."""
    User.objects.select_for_update().get(pk=user.pk)
    if device_of(user):
        raise Refusal(phrase("{name} has two-step login already.", name=user))
    totp, code = TOTP(bytes.fromhex(key)), _tidy(code)
    if not (_from_app(code) and totp.verify(int(code), tolerance=1)):
        raise Refusal(WRONG)
    TOTPDevice.objects.create(user=user, name="app", key=key, last_t=totp.t())
    note("user.enrolled", user, phrase("{name} set up two-step login.", name=user), request, by=user.username)
    return _new_recovery_codes(user)


def check_code(*, user: User, code: str, request: HttpRequest) -> None:
    """Raises a Refusal. Each wrong code doubles the wait before the next is looked at."""
    from_app = _from_app(code := _tidy(code))
    with transaction.atomic():
        if not (
            device := (TOTPDevice if from_app else StaticDevice).objects.select_for_update().filter(user=user).first()
        ):
            raise Refusal(WRONG)
        allowed, why = device.verify_is_allowed()
        if not allowed:
            seconds = max(1, math.ceil((why["locked_until"] - timezone.now()).total_seconds()))
            raise Refusal(phrase("The last code was wrong. Wait {seconds} s, and try again.", seconds=seconds))
        if not (right := device.verify_token(code if from_app else _digest(code))):
            note("user.wrong_code", user, phrase("A wrong code was given for {name}.", name=user), request)
        elif not from_app:
            words = phrase("{name} used a recovery code. Left: {count}.", name=user, count=recovery_codes_left(user))
            note("user.recovered", user, words, request, by=user.username)
    if not right:  # outside the transaction, so that the failure stays counted
        raise Refusal(WRONG)


@transaction.atomic
def renew_recovery_codes(*, user: User, request: HttpRequest) -> list[str]:
    note("user.recovery_codes", user, phrase("{name} made new recovery codes.", name=user), request, by=user.username)
    return _new_recovery_codes(user)


def throttled_devices(user: User) -> list[Any]:
    return [device for device in devices_for_user(user) if not device.verify_is_allowed()[0]]


@transaction.atomic
def reset_two_step(*, user: User, by: str, reason: str = "") -> None:
    if not TOTPDevice.objects.filter(user=user).delete()[0]:
        raise Refusal(phrase("{name} has not set up two-step login.", name=user))
    StaticDevice.objects.filter(user=user).delete()
    words = phrase("The two-step login of {name} was reset.", name=user)
    record(event("user.two_step_reset", subject_of(user), words, by=by, reason=reason))
