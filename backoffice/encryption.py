"""Secrets at rest. The first key encrypts; any key decrypts."""

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from backoffice.phrases import Refusal, phrase


def _keys() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.STA_ENCRYPTION_KEYS])


def encrypt(secret: str) -> str:
    return _keys().encrypt(secret.encode()).decode()


def decrypt(token: str) -> str:
    try:
        return _keys().decrypt(token).decode()
    except InvalidToken:
        raise Refusal(phrase("A stored secret cannot be read with this node's encryption keys.")) from None
