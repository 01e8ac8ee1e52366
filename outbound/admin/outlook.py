"""What happens next to a file, and when, in plain words."""

from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from backoffice.admin.pages import Notice, unless_stopped
from backoffice.wording import badge, brasilia, digits, say
from outbound.admin.receipt import verdict
from outbound.lines import WAITING, awaits_approval
from outbound.models import OutboundFile
from outbound.statuses import IN_LINE, Cause, Status
from retries.models import ItemType, RetryItem, State
from staws.admin.accounts import standstill
from staws.admin.pausing import why_paused
from staws.client.results import NO_VERDICT
from staws.models import FileType

NO_CONTENT = gettext_lazy("The connector does not have its content, so it cannot send it.")


def status_words(file: OutboundFile) -> str:
    if file.status == Status.COMPLETED and file.sta_code == NO_VERDICT:
        return _("Processed, no verdict")
    return str(Status(file.status).label)


def status_badge(file: OutboundFile) -> str:
    no_verdict = file.status == Status.COMPLETED and file.sta_code == NO_VERDICT
    return badge("idle" if no_verdict else file.status, status_words(file))


def error_words(file: OutboundFile) -> str:
    return say(file.error) or file.last_error or ""


def outlook(file: OutboundFile) -> Notice:
    if file.attached_protocol:
        words = _("Protocol %(protocol)s is being checked with STA. If it is this filing, it is followed from here.")
        return _unless_held(file, "follow", Notice("busy", [words % {"protocol": file.attached_protocol}]))
    if file.stop_request:
        words = _("It stops once STA confirms that it lacks bytes. If STA has them all, the request came too late.")
        return _unless_held(file, "follow", Notice("warn", [words]))
    if file.status in IN_LINE:
        return _in_line(file)
    if file.status in {Status.UPLOADED, Status.PROCESSING}:
        lines = [_("STA has every byte, and BCB's verdict is awaited.")]
        if file.follow_at:
            lines.append(_("STA is asked again %(when)s.") % {"when": _when(file.follow_at)})
        return _unless_held(file, "follow", Notice("busy", lines))
    if file.status == Status.COMPLETED:
        return Notice("" if file.sta_code == NO_VERDICT else "good", [verdict(file)])
    if file.status == Status.FAILED:
        return Notice("bad", [error_words(file), _after_failure(file)])
    if file.held_back:
        return Notice("warn", [_("An earlier part of its filing did not go. It returns to the line with that part.")])
    words = _("It is not sent unless someone requeues it.") if file.has_content else str(NO_CONTENT)
    return Notice("warn" if file.status == Status.PAUSED else "", [words])


def _after_failure(file: OutboundFile) -> str:
    if OutboundFile.objects.filter(corrects=file.pk).live().exists():
        return _("A corrected file has been submitted: see the timeline.")
    if file.cause == Cause.REJECTED:
        return _("BCB rejected it, so it needs a corrected file.")
    if not file.has_content or file.cause == Cause.CONTENT:
        return _("Submit the file again.")
    return _("It is not sent unless someone requeues it.")


def _in_line(file: OutboundFile) -> Notice:
    if not file.has_content or file.ticket is None:
        return Notice("warn", [NO_CONTENT])
    policy = FileType.objects.filter(name=file.file_type).first() or FileType(name=file.file_type)
    if awaits_approval(file, policy):
        return Notice("warn", [_("It is sent once a second person approves it.")])
    if policy.paused_at:
        return Notice("warn", [why_paused(policy), _("It is sent once its type is resumed.")])
    if file.status == Status.UPLOADING:
        notice = Notice("busy", [_("It is being sent to STA.")], (file.progress, file.file_size))
    elif file.status == Status.RETRYING:
        item = RetryItem.objects.filter(reference_id=file.pk, item_type=ItemType.UPLOAD, state=State.WAITING).first()
        when = _when(item.next_retry_at if item else timezone.now())
        notice = Notice("warn", [error_words(file), _("It is tried again %(when)s.") % {"when": when}])
    else:
        notice = Notice("busy", _turn(file, policy))
    return _unless_held(file, "upload", notice)


def _turn(file: OutboundFile, policy: FileType) -> list[str]:
    ahead = WAITING.filter(line=file.line_id, ticket__lte=file.ticket).exclude(ticket=file.ticket, pk__gte=file.pk)
    if not policy.ordered or not (head := ahead.first()):
        return [_("It is sent as soon as a transfer slot is free.")]
    count = ahead.count()
    words = ngettext(
        "It is sent after %(count)s earlier file of its type.",
        "It is sent after %(count)s earlier files of its type.",
        count,
    )
    lines = [words % {"count": digits(count)}]
    if awaits_approval(head, policy):
        lines.append(_("The first in line, %(name)s, awaits approval.") % {"name": head})
    return lines


def _unless_held(file: OutboundFile, job: str, notice: Notice) -> Notice:
    """A time is promised only if something is there to keep it."""
    if held := file.account and standstill(file.account):
        return held
    return unless_stopped(job, notice)


def _when(moment: datetime) -> str:
    return _("at %(time)s") % {"time": brasilia(moment)} if moment > timezone.now() else _("in a moment")
