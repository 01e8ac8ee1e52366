from backoffice.admin.pages import url_of
from retries.models import Endpoint, RetryItem
from tests.admin.conftest import administrator, operator  # noqa: F401 (fixtures)
from tests.rig.console import words


def test_an_operator_tests_and_replays_an_endpoint_without_seeing_its_url(operator):  # noqa: F811
    endpoint = Endpoint.objects.create(name="ledger", kind="webhook", url="http://127.0.0.1:9/?token=hush")
    assert "Send a test event" in operator.get(url_of(RetryItem, "changelist")).text
    assert "hush" not in operator.post(url_of(RetryItem, "test"), {"endpoint": endpoint.pk}, follow=True).text
    RetryItem.objects.update(state="exhausted", retry_count=1)
    assert "tried now: 1" in words(operator.post(url_of(RetryItem, "replay"), {"endpoint": endpoint.pk}, follow=True))
    assert operator.post(url_of(Endpoint, "remove"), {"endpoint": endpoint.pk}).status_code == 403


def test_an_administrator_removes_a_disabled_endpoint(administrator):  # noqa: F811
    endpoint = Endpoint.objects.create(name="ledger", kind="webhook", enabled=False)
    page = administrator.post(url_of(Endpoint, "remove"), {"endpoint": endpoint.pk}, follow=True)
    assert "The endpoint was removed." in words(page)
    assert not Endpoint.objects.exists()
