from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from standardwebhooks import WebhookVerificationError

from backoffice.alerts import Trouble, open_alert
from backoffice.models import Alert, Event
from backoffice.operations import perform
from backoffice.phrases import Refusal, verbatim
from outbound.stop import CANCEL
from retries.announce import attempts_allowed
from retries.attempts import delay_after
from retries.endpoints import check_endpoint, replay_failed, rotate_secret, save_endpoint, send_test
from retries.models import Attempt, Endpoint, RetryItem, Topic
from retries.operations import RETRY_NOW
from retries.webhooks import post
from tests.rig.site import wait_until
from tests.rig.workers import Workers


def in_state(state, count=1):
    wait_until(lambda: RetryItem.objects.filter(state=state).exclude(item_type="upload").count() == count)


def trouble(subject="one"):
    open_alert("test", subject, Trouble(verbatim("Something is wrong")))


def test_each_endpoint_hears_of_the_events_that_it_subscribes_to(live, queue, receiver):
    every, failures = receiver(topics=Topic.values), receiver(topics=["file.failed"])
    queue("good.xml")
    rejected = queue("reject.xml")
    perform(CANCEL, ids=[queue("unwanted.xml").pk], by="operator")
    with Workers("upload", "follow", "receive", "deliver"):
        in_state("done", 7)
    expected = ["cancelled", "completed", "failed", "received", "uploaded", "uploaded"]
    assert sorted(each["type"] for each in every.messages()) == [f"file.{kind}" for kind in expected]
    [message] = failures.messages()
    assert {"id": rejected.pk, "account": "main", "cause": "rejected"}.items() <= message["data"].items()


def test_a_change_that_rolls_back_announces_nothing(db, receiver):
    receiver(topics=["alert"])
    with transaction.atomic():
        trouble()
        assert RetryItem.objects.count() == 1
        transaction.set_rollback(True)
    assert not RetryItem.objects.exists()


def test_only_2xx_succeeds_and_every_attempt_has_the_same_id(live, receiver):
    target, elsewhere = receiver(topics=["alert"]), receiver(topics=["file.failed"])
    target.script = [(500, {}), (307, {"Location": elsewhere.url})]
    trouble()
    with Workers("deliver"):
        in_state("done")
    assert [headers["webhook-id"] for headers, _ in target.requests] == [RetryItem.objects.get().pk] * 3
    assert list(Attempt.objects.order_by("id").values_list("succeeded", flat=True)) == [False, False, True]
    assert elsewhere.requests == []


def test_retry_after_is_honoured_and_an_operator_can_override_it(live, receiver):
    target = receiver(topics=["alert"])
    target.script = [(429, {"Retry-After": "3600"})]
    trouble()
    with Workers("deliver"):
        item = wait_until(RetryItem.objects.filter(retry_count=1).first)
        assert item.next_retry_at - timezone.now() > timedelta(minutes=59)
        perform(RETRY_NOW, ids=[item.pk], by="operator")
        in_state("done")


def test_410_disables_the_endpoint_until_it_is_enabled_and_replayed(live, receiver):
    target = receiver(topics=["file.cancelled"])
    target.script = [(410, {})]
    send_test(endpoint=target.endpoint, by="operator")
    with Workers("deliver"):
        in_state("exhausted")
        assert not Endpoint.objects.get().enabled
        assert Alert.objects.open().get().kind == "endpoint.gone"
        save_endpoint(endpoint=target.endpoint, by="administrator")
        assert replay_failed(endpoint=target.endpoint, by="operator").done == 1
        in_state("done")
    assert target.types() == ["test", "test"]
    assert not Alert.objects.open().exists()


def test_a_hanging_endpoint_delays_no_other(live, receiver):
    hanging, healthy = receiver(topics=["alert"]), receiver(topics=["alert"])
    hanging.open.clear()
    for number in range(30):
        trouble(str(number))
    with Workers("deliver"):
        in_state("done", 30)
        assert (len(healthy.requests), len(hanging.requests)) == (30, 8)
        hanging.open.set()


def test_a_failure_never_quotes_the_url(live, receiver, configure):
    configure({"delivery.timeout_seconds": 0.1})
    target = receiver(topics=["alert"])
    target.open.clear()
    send_test(endpoint=target.endpoint, by="operator")
    with Workers("deliver"):
        in_state("exhausted")
    assert RetryItem.objects.get().last_error == "The endpoint did not answer in time."
    assert not [each for each in Event.objects.all() if "hush" in each.message or target.secret in each.message]


def test_both_secrets_sign_for_a_day_after_a_rotation(live, receiver):
    target = receiver(topics=["alert"])
    new = rotate_secret(endpoint=target.endpoint, by="administrator")
    with Workers("deliver"):
        trouble("during")
        in_state("done")
        assert target.messages(new) == target.messages(target.secret)
        Endpoint.objects.update(old_secret_until=timezone.now())
        trouble("after")
        in_state("done", 2)
    assert len(target.messages(new)) == 2
    with pytest.raises(WebhookVerificationError):
        target.messages(target.secret)


def test_retries_spread_over_about_three_days(db):
    waits = sum((delay_after(number) for number in range(1, attempts_allowed())), timedelta())
    assert timedelta(days=2.5) < waits < timedelta(days=3.7)


@pytest.mark.parametrize("host", ["169.254.10.10", "[fe80::1]", "[::ffff:169.254.10.10]", "0xa9fe0a0a", "2851998218"])
def test_a_link_local_address_is_refused_without_any_connection(db, host):
    with pytest.raises(Refusal, match="link-local"):
        check_endpoint(Endpoint(kind="webhook", url=f"http://{host}/hook", topics=["alert"]))


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"kind": "webhook", "url": "ftp://127.0.0.1/", "topics": ["alert"]}, "must start with"),
        ({"kind": "webhook", "url": "http://me:secret@127.0.0.1/", "topics": ["alert"]}, "no login"),
        ({"kind": "webhook", "url": "http://127.0.0.1/"}, "Choose the events"),
        ({"kind": "callback"}, "a URL or a folder"),
        ({"kind": "callback", "folder": "inbox"}, "full path"),
    ],
)
def test_a_bad_endpoint_is_refused_with_the_cause(db, fields, why):
    with pytest.raises(Refusal, match=why):
        check_endpoint(Endpoint(**fields))


def test_an_answer_that_drips_for_ever_is_given_up(receiver, configure):
    configure({"delivery.timeout_seconds": 0.2})
    target = receiver(topics=["alert"])
    target.dripping = True
    with pytest.raises(Refusal, match="in time"):
        post(target.endpoint, send_test(endpoint=target.endpoint, by="operator"))
