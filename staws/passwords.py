"""Password expiry and rotation.

The new password is stored before BCB is asked to change it, and the account makes no other request until it is known
which of the two works. So a lost reply or a killed process still ends with a working login.
"""

import contextlib
import secrets
import string
import time
from datetime import timedelta
from typing import NoReturn

from django.db import transaction
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from backoffice.alerts import Trouble, sync_alerts
from backoffice.encryption import decrypt
from backoffice.events import event, record
from backoffice.leases import from_now
from backoffice.models import Event
from backoffice.phrases import Phrase, Refusal, phrase
from config_overrides.catalog import PASSWORD_WARNING_DAYS, ROTATE_DAYS, TIMEOUT_SECONDS
from staws import health
from staws.accounts import UNPROVED, connect, encrypt_password, subject_of
from staws.client import Failure, StaError
from staws.link import STALE_SECONDS
from staws.models import Account

CHECK_EVERY = timedelta(days=1)
ASKED, NEXT_REFUSED, OLD_REFUSED = "account.rotating", "account.next_refused", "account.old_refused"


def days_left(account: Account) -> int:
    """Ask BCB, and keep the answer. Raises StaError."""
    try:
        with contextlib.closing(connect(account)) as client:
            days = client.password_days_left()
    except StaError as error:
        if error.failure is Failure.LOGIN:
            health.halt(account, error.why)
        raise
    same = Account.objects.filter(pk=account.pk, encrypted_password=account.encrypted_password)
    expires_on = timezone.localdate() + timedelta(days=max(-1, min(days, 36500)))
    same.update(password_expires_on=expires_on, password_checked_at=timezone.now())
    return days


def watch_passwords() -> None:
    due = Account.objects.exclude(password_checked_at__gt=timezone.now() - CHECK_EVERY)
    for pk in due.values_list("pk", flat=True):
        ready, _, account = health.standings()[pk]  # afresh each time: the one before may have been slow
        with contextlib.suppress(Refusal):  # asked again at the next turn
            if ready and days_left(account) <= ROTATE_DAYS() and ROTATE_DAYS() and not _rotated_today(account):
                rotate(account=account, by="")
    troubles = {}
    soon = timezone.localdate() + timedelta(days=PASSWORD_WARNING_DAYS())
    for account in Account.objects.filter(password_expires_on__lte=soon):
        day = f"{account.password_expires_on:%d/%m/%Y}"
        words = phrase("The password of account {name} expires on {day}.", name=account, day=day)
        troubles[account.name] = Trouble(words, reverse("admin:staws_account_change", args=[account.pk]))
    sync_alerts("password.expiring", troubles)


def _rotated_today(account: Account) -> bool:
    """If BCB gave new passwords fewer days than the setting, they would otherwise be changed without end."""
    trail = Event.objects.filter(subject=subject_of(account), at__gt=timezone.now() - CHECK_EVERY / 2)
    return trail.filter(kind=ASKED).exists()


def rotate(*, account: Account, by: str, password: str | None = None) -> None:
    """Raises a Refusal that says whether the old password stands, or the workers will finish the change."""
    if account.halted_at or account.encrypted_next_password:
        raise _busy(account)
    if account.paused_at:
        raise Refusal(phrase("A paused account makes no request. Resume it first."))
    try:
        days_left(account)  # a service that cannot be reached would leave the account held for as long
    except StaError as error:
        raise Refusal(_unchanged(account, error)) from error
    # BCB's rules are unpublished. These two shapes are the ones that it is known to have taken.
    *first, last = [password] if password is not None else [_generate(symbol="@"), _generate(symbol="")]
    for candidate in first:
        with contextlib.suppress(Declined):
            _rotate(account, candidate, by)
            return
    _rotate(account, last, by)


class Declined(Refusal):
    pass


def _busy(account: Account) -> Refusal:
    return Refusal(phrase("Account {name} is halted, or its password is being changed already.", name=account))


def _unchanged(account: Account, error: StaError) -> Phrase:
    return phrase("The password of {name} stays as it was. {why}", name=account, why=error.why)


def _generate(symbol: str) -> str:
    pools = [string.ascii_uppercase] * 2 + [string.ascii_lowercase] * 3 + [symbol] + [string.digits] * 3
    return "".join(secrets.choice(pool) for pool in pools if pool)


def _turn_seconds() -> float:
    return 8 * TIMEOUT_SECONDS() + 5  # four requests, each with a timeout to connect and one to answer


def _rotate(account: Account, password: str, by: str) -> None:
    with transaction.atomic():
        idle = Account.objects.filter(pk=account.pk, encrypted_next_password="", halted_at=None)
        if not idle.update(
            encrypted_next_password=encrypt_password(password), rotation_due_at=from_now(_turn_seconds())
        ):
            raise _busy(account)
        _record(account, ASKED, phrase("A change of the password of {name} began.", name=account), by)
        account.refresh_from_db()
    time.sleep(5 * STALE_SECONDS)  # until every worker has seen the hold
    try:
        try:
            _change(account, by)
        except StaError as error:
            if error.failure is Failure.LOGIN:  # the only request was turned away, so nothing is in doubt
                _give_up(account, _unchanged(account, error), by)
            _resolve(account, by)
    except StaError as error:
        Account.objects.filter(pk=account.pk).update(rotation_due_at=Now())
        why = phrase(
            "BCB has not confirmed the change. Both passwords are kept, and the workers will finish it. {why}",
            why=error.why,
        )
        raise Refusal(why) from error


def finish_rotations() -> None:
    unfinished = Account.objects.exclude(encrypted_next_password="")
    for account in unfinished.filter(rotation_due_at__lte=Now()):
        turn = Account.objects.filter(pk=account.pk, encrypted_next_password=account.encrypted_next_password)
        if turn.filter(rotation_due_at__lte=Now()).update(rotation_due_at=from_now(_turn_seconds())):
            with contextlib.suppress(Refusal):
                _resolve(account, by="")
            turn.update(rotation_due_at=from_now(30))
    troubles = {
        account.name: Trouble(phrase("Account {name} is held until BCB confirms its new password.", name=account))
        for account in unfinished.exclude(proved_at__gt=timezone.now() - timedelta(minutes=10))
    }
    sync_alerts("password.rotating", troubles)


def _change(account: Account, by: str) -> None:
    """A StaError leaves it in doubt."""
    try:
        with contextlib.closing(connect(account)) as client:
            client.change_password(decrypt(account.encrypted_next_password))
    except StaError as error:
        if error.failure is not Failure.FILE:
            raise
        why = _unchanged(account, error)
        _end(account, why, by)
        raise Declined(why) from error
    _adopt_next(account, by)


def _resolve(account: Account, by: str) -> None:
    """Find out which password works. If it is the old one, ask again: a request that went astray may yet arrive."""
    # Refusals add up to a lock. So a refused new password waits until BCB was asked again, or refuses the old one.
    trail = Event.objects.filter(subject=subject_of(account), kind__in=[ASKED, NEXT_REFUSED, OLD_REFUSED])
    last = trail.order_by("-pk").values_list("kind", flat=True).first()
    if last != NEXT_REFUSED and _adopted(account, by):
        return
    if last != OLD_REFUSED and _works(account, account.encrypted_password):  # which ends BCB's count of refusals
        _record(account, ASKED, phrase("BCB is asked again to change the password of {name}.", name=account), by)
        _change(account, by)
        return
    if last == NEXT_REFUSED:
        _record(account, OLD_REFUSED, phrase("BCB no longer takes the old password of {name}.", name=account), by)
        if _adopted(account, by):
            return
    _give_up(account, phrase("BCB takes neither the old password nor the new one."), by)


def _adopted(account: Account, by: str) -> bool:
    if works := _works(account, account.encrypted_next_password):
        _adopt_next(account, by)
    else:
        _record(account, NEXT_REFUSED, phrase("BCB does not take the new password of {name}.", name=account), by)
    return works


def _give_up(account: Account, why: Phrase, by: str) -> NoReturn:
    with transaction.atomic():
        if _end(account, why, by):
            health.halt(account, why)
    raise Refusal(why)


def _works(account: Account, encrypted: str) -> bool:
    try:
        with contextlib.closing(connect(account, password=decrypt(encrypted))) as client:
            client.password_days_left()
    except StaError as error:
        if error.failure not in {Failure.LOGIN, Failure.FILE}:
            raise
        return False
    return True


def _adopt_next(account: Account, by: str) -> None:
    words = phrase("The password of {name} was changed at BCB.", name=account)
    _end(account, words, by, encrypted_password=account.encrypted_next_password, **UNPROVED)


@transaction.atomic
def _end(account: Account, words: Phrase, by: str, **changes: object) -> bool:
    ours = Account.objects.filter(pk=account.pk, encrypted_next_password=account.encrypted_next_password)
    if ended := ours.update(**{"encrypted_next_password": "", "rotation_due_at": None, **changes}):
        _record(account, "account.rotated" if changes else "account.not_rotated", words, by)
    return bool(ended)


def _record(account: Account, kind: str, words: Phrase, by: str) -> None:
    record(event(kind, subject_of(account), words, by=by))
