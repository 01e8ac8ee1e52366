import os
import smtplib
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from django import db
from django.conf import settings
from django.contrib.auth.models import User
from django.core import checks, mail
from django.db.models.functions import Now
from django.utils import timezone

from backoffice import content
from backoffice.guards import check_guards
from backoffice.models import new_id
from backoffice.phrases import Refusal
from backoffice.schema import lacks_migrations
from config_overrides.catalog import ALERT_RECIPIENTS, FREE_DISK_MIB, PASSWORD_WARNING_DAYS
from outbound.models import OutboundFile
from retries.models import Endpoint, ItemType, Topic
from sta_connector.jobs import JOBS
from sta_connector.models import KeyCheck
from sta_connector.watch.machine import free_mib, stopped_jobs
from staws.client import Failure, StaError
from staws.login_check import check_login
from staws.models import Account
from staws.passwords import days_left

CLOCK_SECONDS = 30


@dataclass(frozen=True)
class Finding:
    check: str
    found: str
    mend: str = ""  # empty where all is well


def _judge(check: str, well: object, found: str, mend: str) -> Finding:
    return Finding(check, found, "" if well else mend)


def examine(by: str) -> Iterator[Finding]:
    yield from _settings()
    database = _database()
    yield database
    if not database.mend:
        steps: list[Callable[[], Iterator[Finding]]] = [_storage, _workers, lambda: _accounts(by), _people]
        for step in steps:
            yield from step()


def _settings() -> Iterator[Finding]:
    found = checks.run_checks(include_deployment_checks=settings.STA_ENVIRONMENT == "production")
    for problem in (problems := [each for each in found if each.level >= checks.WARNING and not each.is_silenced()]):
        yield Finding("settings", f"{problem.id}: {problem.msg}", problem.hint or "See docs/production.md.")
    if not problems:
        yield Finding("settings", f"{settings.STA_ENVIRONMENT}, at {settings.STA_URL}")


def _database() -> Finding:
    try:
        if lacks_migrations():
            return Finding("database", "It has migrations to apply.", "Run `migrate`.")
        check_guards()
    except db.Error as error:
        return Finding("database", " ".join(str(error).split()), "Check DATABASE_URL, and that the server is up.")
    except Refusal as refusal:
        return Finding("database", str(refusal), "Correct the variable that this names, and run `doctor` again.")
    return Finding("database", f"{db.connection.display_name}, up to date, and of this environment and these keys")


def _storage() -> Iterator[Finding]:
    folder = settings.STA_DATA_DIR
    try:
        with content.creating(trial := folder / "files" / f".doctor-{new_id()}") as stream:
            stream.write(b"trial")
        trial.unlink()
    except OSError as error:
        yield Finding("storage", f"{folder} cannot be written: {error.strerror}.", "Give it to the service's user.")
        return
    found = f"{folder} has {free_mib()} MiB free"
    yield _judge("storage", free_mib() >= FREE_DISK_MIB(), found, "Free some space, or lower retention.days.")
    if any((folder / name).stat().st_mode & stat.S_IRWXO for name in ("files", "keys") if (folder / name).exists()):
        yield Finding("storage", "Other users can enter the stored files or the keys.", f"Run `chmod -R go= {folder}`.")
    newest = OutboundFile.objects.order_by("-created_at")[:20]
    if missing := sum(file.has_content and not file.path.exists() for file in newest):
        mend = "Every node must see the same STA_DATA_DIR. Check its mount, or restore it from backup."
        yield Finding("storage", f"The content of {missing} recent files is not here.", mend)
    if drop := settings.STA_DROP_FOLDER:
        usable = drop.is_dir() and os.access(drop, os.R_OK | os.W_OK | os.X_OK)
        mend = "Make that folder and let the service's user write to it, or unset STA_DROP_FOLDER."
        yield _judge("storage", usable, f"the drop folder is {drop}", mend)


def _workers() -> Iterator[Finding]:
    stopped = stopped_jobs(JOBS)
    found = f"No node runs: {', '.join(stopped)}." if stopped else "every job is running"
    yield _judge("workers", not stopped, found, "Start `serve` or `qcluster`, and read its log.")
    for moment in KeyCheck.objects.annotate(now=Now()).values_list("now", flat=True):
        yield _clock("the database's", moment)


def _clock(whose: str, theirs: datetime) -> Finding:
    apart = abs((theirs - timezone.now()).total_seconds())
    return _judge("clock", apart <= CLOCK_SECONDS, f"{apart:.0f} s from {whose}", "Turn on NTP on each machine.")


def _accounts(by: str) -> Iterator[Finding]:
    if not Account.objects.exists():
        yield Finding("login", "There is no account.", "Run `account add NAME --user USER`.")
    for account in Account.objects.all():
        try:
            sta_time = check_login(account=account, by=by)
        except Refusal as refusal:
            yield _refused(account, refusal)
            continue
        secure = settings.STA_URL.startswith("https:")
        yield Finding("tls", "STA's certificate is trusted" if secure else "not used: STA_URL is on loopback")
        yield Finding("login", f"STA accepts {account.user}")
        if sta_time:
            yield _clock("STA's", sta_time)
        try:
            days = days_left(account)
        except StaError as error:
            yield Finding("password", f"{account}: {error}", "Allow STA_PASSWORD_URL through the firewall and proxy.")
        else:
            found = f"that of {account} expires in {days} days"
            yield _judge("password", days > PASSWORD_WARNING_DAYS(), found, f"Run `account rotate {account}`.")


def _refused(account: Account, refusal: Refusal) -> Finding:
    account.refresh_from_db()
    found = f"{account}: {refusal}"
    if "TLS" in refusal.why.template or "CA bundle" in refusal.why.template:
        return Finding("tls", found, "Point REQUESTS_CA_BUNDLE at a file with BCB's chain, and your proxy's if any.")
    if account.halted_at or (isinstance(refusal, StaError) and refusal.failure is Failure.LOGIN):
        return Finding(
            "login", found, f"Check the user's PSTA300 service in Sisbacen; run `account password {account}`."
        )
    if account.paused_at:
        return Finding("login", found, f"Run `account resume {account}`.")
    return Finding("login", found, "Check STA_URL, HTTPS_PROXY and the firewall. STA also stops for maintenance.")


def _people() -> Iterator[Finding]:
    if not User.objects.filter(is_active=True, is_staff=True).exists():
        yield Finding("admin", "Nobody can log in to the admin.", "Run `createsuperuser`.")
    webhooks = Endpoint.objects.filter(kind=ItemType.WEBHOOK, enabled=True)
    told = ", ".join(
        filter(None, [ALERT_RECIPIENTS(), *(each.name for each in webhooks if Topic.ALERT in each.topics)])
    )
    mend = "Set EMAIL_URL and run `config set alerts.recipients ADDRESS`, or add a webhook for alerts."
    yield _judge("alerts", told, f"they go to {told}" if told else "Nobody is told of alerts.", mend)
    if ALERT_RECIPIENTS() and not settings.MAILERS:
        yield Finding("alerts", "There is no mail server.", "Set EMAIL_URL.")
    elif ALERT_RECIPIENTS():
        try:
            with mail.mailers.default:
                yield Finding("alerts", "the mail server answers")
        except (OSError, smtplib.SMTPException) as error:
            yield Finding("alerts", f"The mail server cannot be used ({type(error).__name__}).", "Check EMAIL_URL.")
