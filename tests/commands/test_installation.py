import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.fernet import Fernet

from backoffice.encryption import decrypt, encrypt
from backoffice.phrases import Refusal
from sta_connector.keys import kept
from staws.environments import ADDRESSES, check_address
from tests.rig.site import ROOT, Site


@pytest.mark.parametrize("environment", ADDRESSES)
def test_an_environment_takes_its_own_addresses_and_no_others(environment):
    for owner, addresses in ADDRESSES.items():
        for address in addresses:
            if owner == environment:
                check_address(environment, "STA_URL", address)
            else:
                with pytest.raises(ValueError, match="STA_ENVIRONMENT is"):
                    check_address(environment, "STA_URL", address)
    for address in ("http://localhost:9000/staws", "https://[::1]/staws"):
        check_address(environment, "STA_URL", address)


@pytest.mark.parametrize(
    ("environment", "address", "cause"),
    [
        ("simulator", "http://127.0.0.1.example.com/staws", "loopback"),
        ("production", "http://sta.bcb.gov.br/staws", "must use https"),
        ("homologation", "https://STA.bcb.gov.br.:443/staws", "an address of production"),
        ("production", "sta.bcb.gov.br/staws", "http or https address"),
        ("production", "https://:secret@sta.bcb.gov.br/staws", "no login"),
        ("production", "https://user:secret/1@sta.bcb.gov.br/staws", "no login"),
        ("production", "https://sta.bcb.gov.br/staws # the real one", "space"),
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(environment, address, cause):
    with pytest.raises(ValueError, match=f"^STA_URL .*{cause}") as raised:
        check_address(environment, "STA_URL", address)
    assert "secret" not in str(raised.value)


def test_the_first_account_fixes_the_environment(account, refused, settings, write):
    settings.STA_ENVIRONMENT = "production"
    for arguments in (["submit", "--type", "4010", write()], ["files"], ["prune"]):
        assert "belongs to simulator, but STA_ENVIRONMENT is production" in refused(*arguments)


def test_starts_that_race_agree_on_one_private_key(tmp_path):
    path = tmp_path / "keys/secret"
    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(lambda _: kept(path, lambda: os.urandom(16).hex()), range(8)))
    assert keys == {path.read_text().strip()}
    assert (list(path.parent.iterdir()), path.stat().st_mode & 0o077) == ([path], 0)


def test_a_secret_stays_readable_while_its_key_is_listed(settings):
    token, new = encrypt("secret"), Fernet.generate_key().decode()
    settings.STA_ENCRYPTION_KEYS = [new, *settings.STA_ENCRYPTION_KEYS]
    assert decrypt(token) == "secret"
    settings.STA_ENCRYPTION_KEYS = [new]
    with pytest.raises(Refusal, match="encryption keys"):
        decrypt(token)


def test_a_real_process_fails_with_a_sentence(tmp_path, sim):
    site = Site(tmp_path, sim.url)
    done = site.run("files", check=False)
    assert (done.returncode, done.stderr) == (1, "CommandError: The database is not set up yet. Run `migrate` first.\n")
    (tmp_path / "data/sta.sqlite3").write_text("not a database " * 100)
    done = site.run("files", check=False)
    assert (done.returncode, done.stderr) == (1, "CommandError: The database cannot be used: file is not a database\n")


@pytest.mark.once
def test_a_submit_cut_short_by_a_closed_pipe_does_not_claim_success(site, write):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        command = [sys.executable, ROOT / "manage.py", "submit", "--type", "4010", write()]
        done = subprocess.run(command, cwd=site.folder, env=site.env, stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")
