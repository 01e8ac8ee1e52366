"""Add accounts and replace their passwords; pause and resume accounts and file types."""

import re
import unicodedata

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from backoffice.alerts import close_alert
from backoffice.encryption import decrypt, encrypt
from backoffice.events import event, record
from backoffice.filters import fold
from backoffice.phrases import Refusal, bounded, phrase
from config_overrides.catalog import TIMEOUT_SECONDS
from staws.client import Client
from staws.installation import fix_environment
from staws.models import Account, FileType, Institution
from staws.parties import parse_user

HALTED = "account.halted"
# What is known of an account once it has a new password.
UNPROVED = {"encrypted_next_password": ""} | dict.fromkeys(
    ["proved_at", "probe_at", "rotation_due_at", "password_checked_at", "password_expires_on"]
)


def with_sisters(*accounts: Account) -> list[Account]:
    """Accounts of one institution list the same inbound files, and it is chance which a file is filed under."""
    return list(Account.objects.filter(institution__in={account.institution_id for account in accounts}))


def subject_of(target: Account | FileType) -> str:
    return f"{target._meta.model_name}:{target.name}"


def find_account(name: str | None) -> Account:
    """With only one account, nobody has to name it."""
    accounts = list(Account.objects.all())
    if not accounts:
        raise Refusal(phrase("There is no account yet. Add one first."))
    names = ", ".join(account.name for account in accounts)
    if not name:
        if len(accounts) > 1:
            raise Refusal(phrase("Say which account to use: {names}.", names=names))
        return accounts[0]
    for account in accounts:
        if fold(account.name) == fold(name.strip()):
            return account
    raise Refusal(phrase("There is no account named “{name}”. The accounts are: {names}.", name=name, names=names))


def connect(account: Account, *, password: str | None = None) -> Client:
    return Client(
        url=settings.STA_URL,
        password_url=settings.STA_PASSWORD_URL,
        user=account.user,
        password=password or decrypt(account.encrypted_password),
        timeout=TIMEOUT_SECONDS(),
    )


@transaction.atomic
def add_account(*, name: str, user: str, password: str, by: str) -> Account:
    name = unicodedata.normalize("NFC", name.strip())
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise Refusal(phrase("An account's name has up to 60 letters, digits, spaces, dots or hyphens."))
    user, code = parse_user(user)
    taken = Refusal(phrase("An account with the name {name} or the user {user} exists already.", name=name, user=user))
    if any(fold(each.name) == fold(name) or fold(each.user) == fold(user) for each in Account.objects.all()):
        raise taken
    fix_environment()
    institution = Institution.objects.get_or_create(code=code)[0]
    try:
        account = Account.objects.create(
            name=name, user=user, institution=institution, encrypted_password=encrypt_password(password)
        )
    except IntegrityError:
        raise taken from None
    words = phrase("Account {name} was added, with the user {user}.", name=name, user=user)
    record(event("account.added", subject_of(account), words, by=by))
    return account


@transaction.atomic
def set_password(*, account: Account, password: str, by: str) -> None:
    """It lifts a halt. One request then proves the password before work fans out."""
    Account.objects.filter(pk=account.pk).update(
        encrypted_password=encrypt_password(password), halted_at=None, trouble=None, **UNPROVED
    )
    close_alert(HALTED, account.name)
    words = phrase("The password of account {name} was replaced.", name=account.name)
    record(event("account.password", subject_of(account), words, by=by))


def encrypt_password(password: str) -> str:
    if not password.strip() or not password.strip().isprintable():
        raise Refusal(phrase("The password is empty, or holds a control character."))
    return encrypt(password.strip())


@transaction.atomic
def pause(*, target: Account | FileType, by: str, reason: str) -> None:
    """A paused account makes no request of any kind. A paused type is not sent, but is still followed."""
    if not reason.strip():
        raise Refusal(phrase("Give a reason, so that colleagues know why {name} is paused.", name=target.name))
    if target._state.adding:
        target.save()
    running = type(target).objects.filter(pk=target.pk, paused_at=None)
    if not running.update(paused_at=timezone.now(), paused_by=by, pause_reason=bounded(reason.strip())):
        raise Refusal(phrase("{name} is paused already.", name=target.name))
    words = phrase("{name} was paused.", name=target.name)
    record(event(f"{target._meta.model_name}.paused", subject_of(target), words, by=by, reason=reason))


@transaction.atomic
def resume(*, target: Account | FileType, by: str, reason: str = "") -> None:
    paused = type(target).objects.filter(pk=target.pk).exclude(paused_at=None)
    if not paused.update(paused_at=None, paused_by="", pause_reason="", resumed_at=timezone.now()):
        if isinstance(target, Account) and target.halted_at:
            raise Refusal(phrase("STA refused the login of {name}. Replace its password instead.", name=target.name))
        raise Refusal(phrase("{name} is not paused.", name=target.name))
    words = phrase("{name} was resumed.", name=target.name)
    record(event(f"{target._meta.model_name}.resumed", subject_of(target), words, by=by, reason=reason))
