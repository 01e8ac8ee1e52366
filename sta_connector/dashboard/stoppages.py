"""What holds up many files at once: workers, accounts and file types."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from backoffice.admin.pages import url_of
from backoffice.wording import brasilia, say
from inbound.models import Mailbox
from sta_connector.dashboard.concern import Concern, Link
from sta_connector.jobs import JOBS
from sta_connector.watch.machine import stopped_jobs
from staws.models import Account, FileType, Pausable

JOB_NAMES = {
    "upload": gettext_lazy("sending files"),
    "follow": gettext_lazy("following verdicts"),
    "receive": gettext_lazy("receiving files"),
    "deliver": gettext_lazy("retries and deliveries"),
    "quarantine": gettext_lazy("recovery from crashes"),
    "housekeeping": gettext_lazy("housekeeping"),
}


def workers() -> Iterator[Concern]:
    stopped = [str(JOB_NAMES.get(name, name)) for name in stopped_jobs(JOBS)]
    if len(stopped) == sum(not job.daily for job in JOBS):
        advice = _("Nothing is sent, followed or received. Start them with “sta-connector serve” or “qcluster”.")
        yield Concern("bad", _("The workers are not running"), advice)
    elif stopped:
        title = _("Some workers have stopped: %(jobs)s") % {"jobs": ", ".join(stopped)}
        yield Concern("bad", title, _("Look in the log of “sta-connector serve” or “qcluster”, and restart it."))


def accounts() -> Iterator[Concern]:
    for account in Account.objects.exclude(halted_at=None, paused_at=None, down_since=None):
        facts, page = {"name": account.name, "why": say(account.trouble)}, Link(_("See account"), url_of(account))
        if account.halted_at:
            advice = _("Since %(time)s, and until its password is replaced. %(why)s")
            facts["time"] = brasilia(account.halted_at)
            yield Concern("bad", _("Account %(name)s is halted") % facts, advice % facts, action=page)
        if account.paused_at:
            yield Concern("warn", _("Account %(name)s is paused") % facts, _who_and_why(account), action=page)
        elif account.down_since:
            advice = _("Since %(time)s. Files wait, and go by themselves. %(why)s")
            facts["time"] = brasilia(account.down_since)
            yield Concern("warn", _("Account %(name)s cannot reach STA") % facts, advice % facts, action=page)


def mailboxes() -> Iterator[Concern]:
    working = Mailbox.objects.filter(account__halted_at=None, account__paused_at=None, account__down_since=None)
    for mailbox in working.filter(error__isnull=False).select_related("account"):
        title = _("Account %(name)s cannot list its inbound files") % {"name": mailbox.account.name}
        yield Concern("bad", title, say(mailbox.error), action=Link(_("See account"), url_of(mailbox.account)))


def paused_types() -> Iterator[Concern]:
    for kind in FileType.objects.exclude(paused_at=None):
        title = _("Type %(name)s is paused") % {"name": kind.name}
        yield Concern("warn", title, _who_and_why(kind), action=Link(_("See type"), url_of(kind)))


def _who_and_why(row: Pausable) -> str:
    facts = {"who": row.paused_by, "time": row.paused_at and brasilia(row.paused_at), "reason": row.pause_reason}
    if row.pause_reason:
        return _("By %(who)s at %(time)s: “%(reason)s”") % facts
    return _("By %(who)s at %(time)s, with no reason given.") % facts
