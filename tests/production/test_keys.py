import pytest
from cryptography.fernet import Fernet
from django.core.management.base import CommandError
from django.db.models.functions import Now

from backoffice.encryption import decrypt
from backoffice.models import Heartbeat
from retries.endpoints import save_endpoint
from retries.models import Endpoint
from staws.models import Account
from tests.rig.site import PASSWORD


@pytest.fixture(autouse=True)
def _own_keys(settings):
    settings.STA_ENCRYPTION_KEYS = list(settings.STA_ENCRYPTION_KEYS)


@pytest.mark.parametrize("name", ["SECRET_KEY", "STA_ENCRYPTION_KEYS"])
def test_a_node_with_other_keys_refuses_to_start(command, settings, name):
    key = Fernet.generate_key().decode()
    setattr(settings, name, key if name == "SECRET_KEY" else [key])
    with pytest.raises(CommandError, match="not this database's"):
        command("files")


def test_after_a_rotation_the_new_key_alone_reads_every_secret(account, command, settings):
    secret = save_endpoint(endpoint=Endpoint(name="a", kind="callback", url="http://127.0.0.1:9/"), by="test")
    old = settings.STA_ENCRYPTION_KEYS[0]
    settings.SECRET_KEY = "another-secret-key"
    command("rotate_keys")
    new, *rest = (settings.STA_DATA_DIR / "keys/encryption").read_text().split()
    assert rest == [old]
    settings.STA_ENCRYPTION_KEYS = [new]
    assert decrypt(Account.objects.get().encrypted_password) == PASSWORD
    assert decrypt(Endpoint.objects.get().encrypted_secret) == secret
    assert "main" in command("account", "list")


def test_keys_are_not_rotated_under_a_running_node(command):
    Heartbeat.objects.create(node="one", job="upload", beat_at=Now())
    with pytest.raises(CommandError, match="Stop every node"):
        command("rotate_keys")


def test_lost_keys_cost_the_secrets_only_when_the_operator_says_so(account, command, settings):
    settings.STA_ENCRYPTION_KEYS = [Fernet.generate_key().decode()]
    with pytest.raises(CommandError, match="cannot be read"):
        command("rotate_keys")
    assert "Secrets forgotten: 1" in command("rotate_keys", "--forget-unreadable")
    assert "halted" in command("account", "list")
