"""Every run-time setting. Call one to read it. Secrets and STA's address are not here, so nothing overrides them."""

import re

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from backoffice.phrases import phrase
from backoffice.separators import split_list
from config_overrides.setting import Setting, number, whole


def _address(text: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+/?", text, re.ASCII):
        raise ValueError
    return text.rstrip("/")


def _recipients(text: str) -> str:
    addresses = split_list(text)
    try:
        for address in addresses:
            validate_email(address)
    except ValidationError:
        raise ValueError from None
    return ", ".join(addresses)


def _language(text: str) -> str:
    code = text.lower().replace("_", "-")
    if code not in {"pt-br", "pt", "en"}:
        raise ValueError
    return "en" if code == "en" else "pt-br"


# fmt: off
PUBLIC_URL = Setting(
    "sta.public_url", "http://localhost:8000",
    phrase("The address at which people and other systems reach this connector, for links in callbacks and e-mail."),
    phrase("an address such as https://sta.example.com"), _address,
)
MAX_TRANSFERS = whole(
    "sta.max_transfers", 8, 1, 10,
    phrase("Uploads and downloads open at once for an institution. STA allows 10, counting people in STA Web."),
)
QUERIES_PER_MINUTE = whole(
    "sta.queries_per_minute", 100, 10, 120,
    phrase("Queries in any minute for an institution. STA allows 120, counting people in STA Web."),
)
TIMEOUT_SECONDS = number(
    "sta.timeout_seconds", 30, 0.5, 600,
    phrase("How long a connection to STA may stay silent before it counts as stalled."),
)
MAX_RETRIES = whole(
    "retry.max_retries", 3, 1, 100,
    phrase("Attempts that make no progress before an upload fails."),
)
FIRST_DELAY_SECONDS = number(
    "retry.first_delay_seconds", 5, 0.01, 3600,
    phrase("The wait after a first failed attempt. Later waits grow from it."),
)
LEASE_SECONDS = whole(
    "worker.lease_seconds", 30, 2, 600,
    phrase("How long a worker may stay silent before another takes over its work."),
)
MAX_FILE_MIB = whole(
    "outbound.max_file_mib", 20 * 1024, 1, 1024 * 1024,
    phrase("The largest file that may be submitted, in MiB."),
)
HAND_CHECK_SECONDS = whole(
    "outbound.hand_check_seconds", 600, 1, 86400,
    phrase("How long a file may wait before STA is asked whether someone filed it by hand meanwhile."),
)
FOLLOW_MAX_SECONDS = whole(
    "follow.max_seconds", 600, 1, 86400,
    phrase("The longest wait between two queries about a file that has no verdict yet."),
)
POLL_SECONDS = number(
    "inbound.poll_seconds", 15, 0.2, 3600,
    phrase("How often each account asks STA for new inbound files. It stretches to fit the query budget."),
)
DELIVERY_TIMEOUT_SECONDS = number(
    "delivery.timeout_seconds", 15, 0.1, 120,
    phrase("How long an endpoint may take to answer."),
)
OUTAGE_MINUTES = whole(
    "alerts.outage_minutes", 15, 0, 1440,
    phrase("How long STA may be unreachable before an alert opens."),
)
VERDICT_HOURS = whole(
    "alerts.verdict_hours", 24, 1, 8760,
    phrase("How long a file may be at STA without a verdict before it needs attention."),
)
APPROVAL_HOURS = whole(
    "alerts.approval_hours", 4, 1, 8760,
    phrase("How long a file may await approval before an alert opens."),
)
REMIND_HOURS = whole(
    "alerts.remind_hours", 4, 1, 8760,
    phrase("How often an open alert reminds, until someone acknowledges it."),
)
PASSWORD_WARNING_DAYS = whole(
    "alerts.password_days", 10, 1, 365,
    phrase("How many days before a password expires an alert opens."),
)
FREE_DISK_MIB = whole(
    "alerts.free_disk_mib", 2048, 64, 2**30,
    phrase("An alert opens when the disk of the data folder has less than this free, in MiB."),
)
UNMARKED_MINUTES = whole(
    "alerts.unmarked_minutes", 30, 0, 10080,
    phrase("How long a file may lie in the drop folder without its marker before an alert opens."),
)
SUMMARY_HOUR = whole(
    "alerts.summary_hour", 8, 0, 23,
    phrase("The hour in Brasília at which the daily summary goes out."),
)
GATHER_SECONDS = number(
    "alerts.gather_seconds", 10, 0, 60,
    phrase("How long an e-mail waits for more alerts of its kind, to tell them all at once."),
)
ALERT_RECIPIENTS = Setting(
    "alerts.recipients", "",
    phrase("Who gets alerts and the daily summary by e-mail."),
    phrase("e-mail addresses, separated by commas"), _recipients,
)
ALERT_LANGUAGE = Setting(
    "alerts.language", "pt-br",
    phrase("The language of e-mail."),
    phrase("pt-br or en"), _language,
)
ROTATE_DAYS = whole(
    "password.rotate_days", 0, 0, 30,
    phrase("Change a password by itself when it has this many days left. 0 is never: a colleague may share the login."),
)
RETENTION_DAYS = whole(
    "retention.days", 1830, 1, 36600,
    phrase("How long completed and received files are kept after their last change."),
)
