import re

from django.test import Client

from backoffice.admin.pages import url_of
from sta_connector.models import ApiToken
from tests.rig.console import buttons, listed, person, session, words


def test_a_token_is_shown_once_works_and_is_revoked(account):
    administrator = session("administrator")
    form = {"name": " ledger ", "owner": person("operator").pk, "scopes": ["read"], "accounts": [account.pk]}
    made = administrator.post(url_of(ApiToken, "add"), form)
    secret = re.search(r'class="secret">([^<]+)', made.text)[1]
    system, token = Client(headers={"Authorization": f"Bearer {secret}"}), ApiToken.objects.get()
    assert system.get("/api/v1/files").status_code == 200 and "no-store" in made["Cache-Control"]

    again = administrator.post(url_of(ApiToken, "add"), form)
    listing, page = administrator.get(url_of(ApiToken, "changelist")), administrator.get(url_of(token))
    assert "a name of its own" in words(again) and listed(listing) == ["ledger"] and buttons(page) == ["Revoke"]
    assert not any(secret in each.text or token.digest in each.text for each in (again, listing, page))

    page = administrator.post(url_of(token, "revoke"), {"reason": "the ledger was retired"}, follow=True)
    assert "the ledger was retired" in words(page) and buttons(page) == []
    assert system.get("/api/v1/files").status_code == 401
