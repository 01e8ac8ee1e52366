"""Whether an account may make requests: halted by a refused login, waiting out an outage, or proved to work."""

from datetime import timedelta

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from backoffice import quick
from backoffice.alerts import Trouble, open_alert, sync_alerts
from backoffice.events import event, record
from backoffice.leases import from_now
from backoffice.phrases import Phrase, phrase
from backoffice.run import in_job_thread, transactional
from backoffice.wording import brasilia
from config_overrides.catalog import OUTAGE_MINUTES, TIMEOUT_SECONDS
from staws.accounts import HALTED, subject_of
from staws.client import Failure, StaError
from staws.models import Account

# A password can change behind our back. After this long with no success, one request proves it before many go.
PROOF_SECONDS = 90
THROTTLED_SECONDS = 10

ACTIVE = Q(paused_at=None, halted_at=None, encrypted_next_password="")


def _proved_within(seconds: float) -> Q:
    return Q(down_since=None, proved_at__isnull=False, proved_at__gt=from_now(-seconds))


def _probe_due() -> Q:
    return ACTIVE & ~_proved_within(PROOF_SECONDS / 2) & (Q(probe_at=None) | Q(probe_at__lte=Now()))


_standings = quick.prepared(
    lambda: Account.objects.values_list(
        "pk",
        "encrypted_password",
        *(ExpressionWrapper(each, BooleanField()) for each in (ACTIVE & _proved_within(PROOF_SECONDS), _probe_due())),
    )
)


def standings() -> dict[int, tuple[bool, bool, Account]]:
    """For each account: whether it is ready for work, and whether it is due a probe."""
    judged = _standings()
    accounts = quick.fetch(Account, [row[0] for row in judged])
    # An account that changed between the two reads is neither, until the next time.
    return {
        pk: (bool(ready) and same, bool(due) and same, accounts[pk])
        for pk, password, ready, due in judged
        for same in [accounts[pk].encrypted_password == password]
    }


def _with_same_password(account: Account) -> QuerySet[Account]:
    """What a request showed of the old password says nothing of a new one."""
    return Account.objects.filter(pk=account.pk, encrypted_password=account.encrypted_password)


@in_job_thread
def claim_probe(account: Account) -> bool:
    return bool(_with_same_password(account).filter(_probe_due()).update(probe_at=from_now(TIMEOUT_SECONDS() + 5)))


@in_job_thread
def still_works(account: Account) -> None:
    _with_same_password(account).filter(halted_at=None, down_since=None, proved_at__isnull=False).update(
        proved_at=Now()
    )


@transactional
def proved(account: Account) -> None:
    rows = _with_same_password(account).filter(halted_at=None)
    if rows.exclude(down_since=None, proved_at__isnull=False).update(resumed_at=timezone.now(), down_since=None):
        words = phrase("STA answers account {name}.", name=account.name)
        record(event("account.connected", subject_of(account), words))
    rows.update(proved_at=Now(), probe_at=None, trouble=None)


@transactional
def out_of_reach(account: Account, why: Phrase, *, throttled: bool) -> None:
    rows = _with_same_password(account).filter(halted_at=None)
    if rows.filter(down_since=None).update(down_since=timezone.now()):
        words = phrase("Account {name} waits for STA. {why}", name=account.name, why=why)
        record(event("account.waiting", subject_of(account), words))
    lasted = (timezone.now() - (account.down_since or timezone.now())).total_seconds()
    wait = min(60, max(THROTTLED_SECONDS if throttled else 1, lasted / 3))
    rows.update(probe_at=from_now(wait), trouble=why.dump())


@transactional
def halt(account: Account, why: Phrase) -> None:
    # During a change of password the old one may be refused, and it is the change that finds out which works.
    rows = _with_same_password(account).filter(halted_at=None, encrypted_next_password="")
    if rows.update(halted_at=timezone.now(), down_since=None, proved_at=None, trouble=why.dump()):
        words = phrase("Account {name} is halted until its password is replaced. {why}", name=account.name, why=why)
        record(event(HALTED, subject_of(account), words))
        open_alert(HALTED, account.name, Trouble(words, _page(account)))


def refuses_login(error: StaError) -> bool:
    """If STA refuses even its own connectivity test, it is the login that it refuses."""
    return error.failure in {Failure.LOGIN, Failure.FILE}


def request_failed(account: Account, error: StaError) -> None:
    """After a failure of the link, of the login or of a probe."""
    if refuses_login(error):
        halt(account, error.why)
    else:
        out_of_reach(account, error.why, throttled=error.failure is Failure.LINK and error.status > 0)


def watch_outages() -> None:
    troubles = {}
    for account in Account.objects.filter(down_since__lte=timezone.now() - timedelta(minutes=OUTAGE_MINUTES())):
        words = phrase(
            "Account {name} has not reached STA since {since}. Files wait, and go by themselves. {why}",
            name=account.name,
            since=brasilia(account.down_since or timezone.now()),
            why=Phrase.load(account.trouble) if account.trouble else "",
        )
        troubles[account.name] = Trouble(words, _page(account))
    sync_alerts("account.outage", troubles)


def _page(account: Account) -> str:
    return reverse("admin:staws_account_change", args=[account.pk])
