"""Where each account's listing stands."""

from datetime import date, datetime, time, timedelta

from django.db import transaction
from django.utils import timezone

from backoffice.events import event, record
from backoffice.phrases import Refusal, phrase
from inbound.models import Mailbox
from staws.accounts import subject_of
from staws.models import Account

FIRST_LISTING = timedelta(days=7)


def mailbox_of(account: Account) -> Mailbox:
    start = account.created_at - FIRST_LISTING
    return Mailbox.objects.get_or_create(account=account, defaults={"cursor": start, "scan_from": start})[0]


@transaction.atomic
def scan_again(account: Account, since: datetime) -> None:
    mailbox = Mailbox.objects.select_for_update().get(pk=mailbox_of(account).pk)
    Mailbox.objects.filter(pk=mailbox.pk).update(
        scan_from=min(since, mailbox.scan_from or since), poll_at=timezone.now()
    )


@transaction.atomic
def rescan(*, account: Account, since: date, by: str) -> None:
    """List again from a day. What was received before is not received again."""
    if since > timezone.localdate():
        raise Refusal(phrase("The day to rescan from is in the future."))
    scan_again(account, datetime.combine(since, time.min, timezone.get_default_timezone()))
    words = phrase("Account {name} lists its inbound files again from {day}.", name=account, day=f"{since:%d/%m/%Y}")
    record(event("account.rescan", subject_of(account), words, by=by))
