import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from backoffice.models import Event
from backoffice.phrases import Refusal
from config_overrides.catalog import MAX_TRANSFERS
from config_overrides.models import ConfigOverride
from config_overrides.overrides import change, standings
from config_overrides.setting import as_text, registry
from tests.rig.site import wait_until

KEY = "sta.max_transfers"


def test_an_override_beats_the_environment_which_beats_the_default(command, monkeypatch):
    def listed():
        [row] = [row for row in json.loads(command("config", "list", "--json")) if row["key"] == KEY]
        assert command("config", "get", KEY) == f"{row['value']}\n"
        return row["value"], row["source"], (row["changed_by"] or "")[:4]

    assert listed() == (8, "default", "")
    monkeypatch.setenv("STA_MAX_TRANSFERS", " 6 ")
    assert listed() == (6, "environment", "")
    command("config", "set", " STA.Max_Transfers ", "4", "--reason", "people are filing")
    assert listed() == (4, "override", "cli:")
    command("config", "unset", KEY)
    assert listed() == (6, "environment", "cli:")
    first, _second = Event.objects.filter(subject=KEY).order_by("id")
    assert (first.message, first.reason) == (f"{KEY} changed from 6 to 4.", "people are filing")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        *((KEY, value, "from 1 to 10") for value in ("11", "0", "-1", "", "2.5", "many")),
        ("retention.days", "1.830", "digits only"),
        *(("sta.timeout_seconds", value, "two decimals") for value in ("1,000", "nan", "1e2")),
        *((key, "x", "no run-time setting") for key in ("sta.url", "STA_URL", "secret_key", "sta.encryption_keys")),
    ],
)
def test_a_bad_key_or_value_is_refused(refused, key, value, cause):
    assert cause in refused("config", "set", key, value)
    assert not ConfigOverride.objects.exists()


def test_a_decimal_comma_is_a_decimal_point(command):
    assert "is now 2.5 " in command("config", "set", "sta.timeout_seconds", "2,5")


def test_every_default_is_within_its_own_bounds():
    assert all(each.parse(as_text(each.default)) == each.default for each in registry.values())


def test_a_bad_variable_stops_a_command(refused, monkeypatch):
    monkeypatch.setenv("STA_MAX_TRANSFERS", "11")
    assert "STA_MAX_TRANSFERS must be" in refused("files")


@pytest.mark.parametrize("meanwhile", ["5", None])
def test_a_stale_form_is_refused(db, meanwhile):
    change(key=KEY, text="4", by="first", seen=0)
    [seen] = [each.version for each in standings() if each.setting.key == KEY]
    change(key=KEY, text=meanwhile, by="second", seen=seen)
    with pytest.raises(Refusal, match="second changed"):
        change(key=KEY, text="6", by="first", seen=seen)
    assert MAX_TRANSFERS() == int(meanwhile or 8)


def test_reading_never_writes(command):
    with CaptureQueriesContext(connection) as queries:
        command("config", "list")
        command("config", "get", KEY)
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_a_change_made_elsewhere_is_seen_with_no_restart(db):
    assert MAX_TRANSFERS() == 8
    ConfigOverride.objects.create(key=KEY, value="3")
    assert wait_until(lambda: MAX_TRANSFERS() == 3, seconds=5)


def test_a_bad_value_stored_by_sql_is_passed_over(db):
    ConfigOverride.objects.create(key=KEY, value="11")
    assert MAX_TRANSFERS.resolve() == (8, "default")
