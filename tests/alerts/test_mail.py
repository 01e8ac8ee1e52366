import email
import email.policy

import pytest
from aiosmtpd.controller import Controller

from backoffice.alerts import Trouble, close_alert, open_alert
from backoffice.phrases import phrase, verbatim
from retries.mail import send_mail
from retries.models import Attempt, RetryItem
from sta_connector.watch.summary import send_summary
from sta_connector.watch.watchdog import look_once
from tests.rig.postgres import free_port
from tests.rig.site import wait_until
from tests.rig.workers import Workers


class Inbox:
    def __init__(self):
        self.messages, self.refusals = [], 0

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            self.refusals -= 1
            return "451 Try again"
        self.messages.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        return "250 OK"


@pytest.fixture
def inbox(transactional_db, settings, configure):
    server = Controller(Inbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    server.start()
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": server.port}}}
    configure(
        {
            "alerts.recipients": "desk@example.com; risk@example.com",
            "alerts.language": "en",
            "alerts.gather_seconds": 0,
            "retry.first_delay_seconds": 0.05,
        }
    )
    yield server.handler
    server.stop()


def only_message(inbox):
    with Workers("deliver"):
        wait_until(lambda: not RetryItem.objects.filter(state="waiting").exists())
    [(recipients, message)] = inbox.messages
    assert recipients == ["desk@example.com", "risk@example.com"]
    return message


def test_many_alerts_of_one_kind_make_one_message(inbox):
    for number in range(100):
        open_alert("file.surprise", str(number), Trouble(verbatim(f"Surprise {number}"), f"/admin/{number}/"))
    message = only_message(inbox)
    assert message["Subject"] == "[STA simulator] Surprise 0 (+99)"
    assert "http://localhost:8000/admin/1/" in message.get_content()
    assert "And 70 more of the same kind." in message.get_content()


def test_a_refused_message_is_retried_and_outside_text_stays_out_of_its_headers(inbox):
    inbox.refusals = 1
    open_alert("test", "", Trouble(verbatim("Balanço\r\nBcc: stranger@example.com")))
    message = only_message(inbox)
    assert (message["Subject"], message["Bcc"]) == ("[STA simulator] Balanço", None)
    assert list(Attempt.objects.order_by("id").values_list("succeeded", flat=True)) == [False, True]


def test_mail_is_in_portuguese_by_default(inbox, command):
    command("config", "unset", "alerts.language")
    open_alert("test", "", Trouble(phrase("The disk is full.")))
    assert only_message(inbox)["Subject"] == "[STA simulator] O disco está cheio."


def test_the_summary_goes_once_a_day_when_all_is_well(inbox, configure, queue):
    configure({"alerts.summary_hour": 0})
    queue()
    send_summary()
    send_summary()
    message = only_message(inbox)
    assert message["Subject"] == "[STA simulator] Daily summary. No alert is open."
    assert "1 submitted, 0 completed" in message.get_content()


def test_the_web_side_reports_stopped_workers_by_itself(inbox):
    look_once(seconds=1)
    [(_, message)] = inbox.messages
    assert "No node is running these jobs: upload, follow" in message["Subject"]


def test_no_message_says_cleared_of_a_condition_that_is_back(inbox):
    open_alert("test", "", Trouble(verbatim("Down")))
    close_alert("test", "")
    open_alert("test", "", Trouble(verbatim("Down again")))
    for item in RetryItem.objects.order_by("id"):
        send_mail(item)
    assert inbox.messages[-1][1]["Subject"] == "[STA simulator] Still open: Down again"
