"""List what STA offers. The cursor advances only in the transaction that records a page."""

from datetime import UTC, datetime, timedelta
from functools import partial

from django.utils import timezone

from backoffice import quick
from backoffice.alerts import Trouble, open_alert
from backoffice.models import Alert
from backoffice.phrases import Phrase, phrase
from backoffice.run import Interrupted, in_job_thread, transactional
from backoffice.wording import brasilia
from config_overrides.catalog import POLL_SECONDS
from inbound.choices import history, queue_chosen
from inbound.mailboxes import mailbox_of
from inbound.models import InboundFile, Mailbox, ProcessedProtocol, Status
from staws import budget
from staws.budget import Purpose
from staws.client import AvailablePage, Client, StaError
from staws.link import Link, Links
from staws.models import Account

# A file can appear later than its own time says. Every poll looks back this far, and one each hour looks back a day.
OVERLAP = timedelta(minutes=10)
SWEEP_EVERY, SWEEP_BACK = timedelta(hours=1), timedelta(days=1)
# With nothing new, STA's cursor may stay at the last file for ever. Ours then trails the clock by this much.
TRAIL = timedelta(hours=1)
CROWDED = "inbound.crowded"

_resting = quick.prepared(lambda: Mailbox.objects.filter(poll_at__gt=quick.NOW).values_list("pk"))


class Poller:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._busy: set[int] = set()

    def start_due(self, ready: dict[int, Link]) -> None:
        now, resting = timezone.now(), {pk for (pk,) in _resting()}
        for pk in ready.keys() - resting - self._busy:
            link = ready[pk]
            sisters = sum(other.account.institution_id == link.account.institution_id for other in ready.values())
            # Stretched to fit the budget, with a third of polling's share left for names and further pages.
            wait = timedelta(seconds=max(POLL_SECONDS(), 1.5 * sisters * budget.pace(Purpose.POLL)))
            mailbox = mailbox_of(link.account)
            if Mailbox.objects.filter(pk=pk, poll_at__lte=timezone.now()).update(poll_at=now + wait):
                self._busy.add(pk)
                self._links.run.spawn(partial(_poll, link, mailbox), then=partial(self._busy.discard, pk))


def _poll(link: Link, mailbox: Mailbox) -> None:
    began = timezone.now()
    sweeping = began - mailbox.swept_at > SWEEP_EVERY
    try:
        since: datetime | None = mailbox.cursor - (SWEEP_BACK if sweeping else OVERLAP)
        since = min(filter(None, [since, mailbox.scan_from]))
        while since:
            page = link.query(Purpose.POLL, partial(Client.available, since=since))
            since = _record(link.account, mailbox, page, since, began)
    except StaError as error:
        _note(mailbox, error=error.why.dump())
    except Interrupted:
        raise
    except Exception as error:  # on record too, or no alert would say that nothing is being listed
        why = phrase("An unexpected error ({name}); the log has the details.", name=type(error).__name__)
        _note(mailbox, error=why.dump())
        raise
    else:
        _note(mailbox, error=None, polled_at=timezone.now(), swept_at=began if sweeping else mailbox.swept_at)


@in_job_thread
def _note(mailbox: Mailbox, **changes: object) -> None:
    Mailbox.objects.filter(pk=mailbox.pk).update(**changes)


@transactional
def _record(
    account: Account, mailbox: Mailbox, page: AvailablePage, since: datetime, began: datetime
) -> datetime | None:
    """Where the next page starts, if there is one."""
    _store(account, page)
    onward = _next_page(account, page, since) if page.more else None
    reached = onward or max(min(page.next_since, timezone.now()), began - TRAIL)
    row = Mailbox.objects.filter(pk=mailbox.pk)
    row.filter(cursor__lt=reached).update(cursor=reached)
    # Unless an operator has asked for an earlier day meanwhile.
    if (onward or mailbox.scan_from) and row.filter(scan_from=mailbox.scan_from).update(scan_from=onward):
        mailbox.scan_from = onward
    return onward


def _store(account: Account, page: AvailablePage) -> None:
    listed = {each.protocol: each for each in page.files}
    done = ProcessedProtocol.objects.filter(pk__in=listed).values_list("pk", flat=True)
    if not (pending := listed.keys() - set(done)):
        return
    known = InboundFile.objects.filter(protocol__in=pending)
    now = timezone.now()
    new = (listed[protocol] for protocol in sorted(pending - set(known.values_list("protocol", flat=True))))
    quick.insert(
        [
            InboundFile(
                protocol=each.protocol,
                account=account,
                file_type=each.file_type,
                system=each.system,
                file_size=each.size,
                checksum=each.sha256,
                available_at=each.available_at or now,
                describe_at=now,
            )
            for each in new
        ],
        ignore_conflicts=True,  # another node, or a sister account, may list the same protocol
    )
    if choices := history(account):
        queue_chosen(account, [file for file in known.all() if file.status == Status.WAITING], choices)


def _next_page(account: Account, page: AvailablePage, since: datetime) -> datetime:
    # From the last file's own time, since files that share it may straddle two pages.
    last = max((each.available_at for each in page.files if each.available_at), default=page.next_since)
    for start in sorted({min(last, page.next_since), page.next_since}):
        if start - since >= timedelta(milliseconds=1):
            return start
    why: Phrase = phrase(
        "More files share the time {at} than STA lists at once, so some may be missing. Look in STA Web.",
        at=brasilia(since),
    )
    subject = f"{account.name} {since.astimezone(UTC).isoformat()}"
    if not Alert.objects.filter(kind=CROWDED, subject=subject).exists():  # later polls meet the same files again
        open_alert(CROWDED, subject, Trouble(why), one_off=True)
    return since + timedelta(milliseconds=1)
