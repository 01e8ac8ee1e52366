from backoffice.admin.pages import url_of
from config_overrides.catalog import MAX_TRANSFERS
from config_overrides.models import ConfigOverride
from config_overrides.overrides import change
from tests.rig.console import words

SETTING = ConfigOverride(key="sta.max_transfers")


def opened(client, page):
    return {"seen": client.get(url_of(SETTING, page)).context["form"].initial["seen"]}


def test_the_page_shows_value_source_and_who_changed_it(administrator, monkeypatch):
    def row():
        return words(administrator.get(url_of(ConfigOverride, "changelist"))).split(SETTING.key)[1]

    assert "8 Default" in row()
    monkeypatch.setenv("STA_MAX_TRANSFERS", "6")
    assert "6 Environment" in row()
    assert not ConfigOverride.objects.exists()
    administrator.post(url_of(SETTING, "set"), opened(administrator, "set") | {"text": " 4 "})
    assert "4 Override administrator" in row()
    administrator.post(url_of(SETTING, "unset"), opened(administrator, "unset"))
    assert MAX_TRANSFERS() == 6


def test_a_bad_value_a_stale_form_and_an_unknown_key_are_refused(administrator):
    form = opened(administrator, "set")
    assert "from 1 to 10" in words(administrator.post(url_of(SETTING, "set"), form | {"text": "11"}))
    change(key=SETTING.key, text="2", by="colleague")
    assert "colleague changed" in words(administrator.post(url_of(SETTING, "set"), form | {"text": "9"}))
    assert MAX_TRANSFERS() == 2
    assert administrator.get(url_of(ConfigOverride(key="sta.url"), "set")).status_code == 404
