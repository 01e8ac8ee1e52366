"""Alerts by e-mail, through the retry queue. Alerts of one kind that come together make one message."""

import json
import smtplib
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone, translation

from backoffice.models import Alert, Event
from backoffice.phrases import Phrase, phrase
from backoffice.reminders import still_open
from backoffice.run import in_job_thread
from backoffice.separators import split_list
from backoffice.wording import brasilia, say
from config_overrides.catalog import ALERT_LANGUAGE, ALERT_RECIPIENTS, GATHER_SECONDS, PUBLIC_URL
from retries.announce import ALERT_EVENTS, attempts_allowed
from retries.handlers import Undelivered
from retries.models import ItemType, RetryItem, State

LANE = "email"
MAX_LINES = 30
# A kind that keeps alerting gets its next message this many times later, so a long trickle is no flood.
QUIET_FACTOR = 30


def mail_alerts(events: Sequence[Event]) -> None:
    for each in events:
        if each.kind in ALERT_EVENTS and each.data and ALERT_RECIPIENTS():
            line = {"words": each.words, "link": each.data.get("link", "")}
            if each.kind == "alert.closed":
                line["cleared"] = {"kind": each.data["kind"], "subject": each.data["about"]}
            _add(f"{each.kind}:{each.data.get('kind', '')}", line)


def _add(reference: str, line: dict[str, Any]) -> None:
    now, gather = timezone.now(), timedelta(seconds=GATHER_SECONDS())
    last = RetryItem.objects.filter(reference_id=reference).order_by("-id").select_for_update().first()
    if last and last.state == State.WAITING and not last.lease_token and not last.retry_count:
        payload = json.loads(last.payload)
        payload = {"lines": [*payload["lines"], line][:MAX_LINES], "count": payload["count"] + 1}
        RetryItem.objects.filter(pk=last.pk).update(payload=json.dumps(payload))
        return
    RetryItem.objects.create(
        item_type=ItemType.EMAIL,
        reference_id=reference,
        lane=LANE,
        max_retries=attempts_allowed(),
        payload=json.dumps({"lines": [line], "count": 1}),
        next_retry_at=max(now + gather, last.created_at + gather * QUIET_FACTOR) if last else now + gather,
    )


def _words(line: dict[str, Any]) -> Phrase:
    """Messages wait and overtake each other, so the last one read must not say "Cleared" of what has come back."""
    back = _open_alert(line["cleared"]) if "cleared" in line else None
    return still_open(back) if back else Phrase.load(line["words"])


@in_job_thread
def _open_alert(named: dict[str, str]) -> Alert | None:
    return Alert.objects.open().filter(**named).first()


def send_mail(item: RetryItem) -> Phrase:
    if not (recipients := split_list(ALERT_RECIPIENTS())):
        raise Undelivered(phrase("Nobody is named in alerts.recipients."), for_good=True)
    if not settings.MAILERS:
        raise Undelivered(phrase("This node has no mail server. Set EMAIL_URL."))
    payload = json.loads(item.payload)
    with translation.override(ALERT_LANGUAGE()):
        lines = [f"{say(_words(line))}\n{PUBLIC_URL()}{line['link'] or '/admin/'}" for line in payload["lines"]]
        if more := payload["count"] - len(lines):
            lines.append(say(phrase("And {count} more of the same kind.", count=more)))
    subject = lines[0].splitlines()[0][:150] + (f" (+{payload['count'] - 1})" if payload["count"] > 1 else "")
    message = EmailMessage(
        subject=f"[STA {settings.STA_ENVIRONMENT}] {subject}",
        body="\n\n".join([*lines, brasilia(item.created_at)]),
        to=recipients,
        # The same id on every attempt lets a mailbox drop a repeat.
        headers={"Message-ID": f"<{item.pk}@sta-connector>", "Auto-Submitted": "auto-generated"},
    )
    try:
        message.send()
    except smtplib.SMTPResponseException as error:
        raise Undelivered(phrase("The mail server refused it with code {code}.", code=error.smtp_code)) from None
    except OSError as error:
        raise Undelivered(phrase("The mail server did not take it ({why}).", why=type(error).__name__)) from None
    return phrase("It was mailed to {recipients}.", recipients=", ".join(recipients))
