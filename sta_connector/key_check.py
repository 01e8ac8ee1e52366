"""Every node must have the database's keys: with others it could read no password, and would drop queued tasks."""

from collections.abc import Iterator

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.crypto import salted_hmac

from backoffice import content
from backoffice.encryption import decrypt, encrypt
from backoffice.events import event, record
from backoffice.jobs import running
from backoffice.phrases import Refusal, phrase
from retries.endpoints import new_secret
from retries.models import Endpoint
from sta_connector.models import KeyCheck
from staws.models import Account

ENCRYPTED: list[type[Model]] = [Account, Endpoint]


def _fingerprint() -> str:
    return salted_hmac("sta_connector.key_check", "", algorithm="sha256").hexdigest()


def remember_keys() -> None:
    KeyCheck.objects.get_or_create(pk=1, defaults={"encrypted_fingerprint": encrypt(_fingerprint())})


def check_keys() -> None:
    if not (stored := KeyCheck.objects.first()):
        return
    mend = phrase("Use the same data folder or key variables as the other nodes, or restore the keys from backup.")
    try:
        fingerprint = decrypt(stored.encrypted_fingerprint)
    except Refusal:
        raise Refusal(phrase("This node's encryption keys are not this database's. {mend}", mend=mend)) from None
    if fingerprint != _fingerprint():
        raise Refusal(phrase("This node's SECRET_KEY is not this database's. {mend}", mend=mend))


def rotate_keys(*, by: str, generate: bool, forget_unreadable: bool = False) -> int:
    """Encrypt every secret anew with the first key, take on this node's SECRET_KEY, and count the secrets forgotten."""
    if running():
        raise Refusal(phrase("Stop every node first: a running one would not know the new key."))
    if not forget_unreadable and (stored := KeyCheck.objects.first()):
        decrypt(stored.encrypted_fingerprint)
    if generate:
        _add_key()
    with transaction.atomic():
        forgotten = sum(_reencrypt(row, forget=forget_unreadable) for row in _rows())
        KeyCheck.objects.all().delete()
        remember_keys()
        words = phrase("The keys were rotated. Unreadable secrets forgotten: {count}.", count=forgotten)
        record(event("keys.rotated", "keys", words, by=by))
    return forgotten


def _add_key() -> None:
    """On disk before anything is encrypted with it. The old keys stay, since older backups need them."""
    keys = [Fernet.generate_key().decode(), *settings.STA_ENCRYPTION_KEYS]
    path = settings.STA_DATA_DIR / "keys/encryption"
    with content.creating(draft := path.with_suffix(".new")) as stream:
        stream.write("".join(f"{key}\n" for key in keys).encode())
    draft.replace(path)
    content.sync_folder(path.parent)
    settings.STA_ENCRYPTION_KEYS = keys


def _rows() -> Iterator[Model]:
    for model in ENCRYPTED:
        yield from model._default_manager.select_for_update()


def _reencrypt(row: Model, *, forget: bool) -> bool:
    columns = [field.name for field in row._meta.fields if field.name.startswith("encrypted_")]
    lost = False
    changes: dict[str, object]
    try:
        changes = {name: encrypt(decrypt(token)) for name in columns if (token := getattr(row, name))}
    except Refusal:
        if not forget:
            raise
        lost, changes = True, dict.fromkeys(columns, "")
        if isinstance(row, Account):
            why = phrase("Its password was lost with the encryption keys.")
            changes |= {"encrypted_password": encrypt(new_secret()), "halted_at": timezone.now(), "trouble": why.dump()}
        else:
            changes |= {"encrypted_secret": encrypt(new_secret()), "old_secret_until": None, "enabled": False}
    type(row)._default_manager.filter(pk=row.pk).update(**changes)
    return lost
