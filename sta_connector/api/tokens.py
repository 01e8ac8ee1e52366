"""API tokens: shown once, stored hashed, revocable."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from backoffice.events import event, record
from backoffice.phrases import Refusal, phrase
from backoffice.wording import labels
from sta_connector.models import ApiToken, Scope
from staws.models import Account


def _digest(secret: str) -> str:
    # A plain hash is enough: the secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def create_token(*, name: str, owner: User, scopes: Sequence[str], accounts: Sequence[Account], by: str) -> str:
    name = name.strip()
    if not re.fullmatch(r"\w[\w .-]{0,59}", name) or ApiToken.objects.filter(name__iexact=name).exists():
        raise Refusal(phrase("A token needs a name of its own, of up to 60 letters, digits, spaces, dots or hyphens."))
    if not scopes or not set(scopes) <= set(Scope.values):
        raise Refusal(phrase("A token needs some of these permissions: {names}.", names=", ".join(Scope.values)))
    if not accounts:
        raise Refusal(phrase("A token needs at least one account."))
    secret = f"sta_{secrets.token_urlsafe(32)}"
    token = ApiToken.objects.create(name=name, owner=owner, digest=_digest(secret), scopes=sorted(set(scopes)))
    token.accounts.set(accounts)
    words = phrase(
        "API token {name} was made for {owner}: {scopes}, on {accounts}.",
        name=name,
        owner=owner,
        scopes=labels(Scope(scope).label for scope in token.scopes),
        accounts=", ".join(map(str, accounts)),
    )
    record(event("token.created", f"token:{name}", words, by=by))
    return secret


@transaction.atomic
def revoke_token(*, token: ApiToken, by: str, reason: str = "") -> None:
    if not ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        raise Refusal(phrase("API token {name} is revoked already.", name=token))
    words = phrase("API token {name} was revoked.", name=token)
    record(event("token.revoked", f"token:{token}", words, by=by, reason=reason))


def find_token(secret: str) -> ApiToken | None:
    valid = ApiToken.objects.filter(revoked_at=None, owner__is_active=True).select_related("owner")
    token, now = valid.filter(digest=_digest(secret.strip())).first(), timezone.now()
    if token and (not token.used_at or now - token.used_at > timedelta(minutes=5)):
        ApiToken.objects.filter(pk=token.pk).update(used_at=now)
    return token
