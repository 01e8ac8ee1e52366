"""A page to print as evidence of a filing. It claims no more than STA said."""

from datetime import datetime

from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from backoffice.admin.pages import draw, url_of
from backoffice.models import Event
from backoffice.wording import say
from outbound.models import OutboundFile
from outbound.statuses import AT_STA, Status
from staws.client.results import ACCEPTED, NO_VERDICT


def has_receipt(file: OutboundFile) -> bool:
    return bool(file.protocol and (file.transmitted_at or file.status in AT_STA))


def verdict(file: OutboundFile) -> str:
    if file.status == Status.FAILED:
        return say(file.error) or file.last_error or _("Failed")
    if file.status != Status.COMPLETED:
        return _("No verdict yet.")
    if file.sta_code == ACCEPTED:
        return _("BCB accepted it.")
    if file.sta_code == NO_VERDICT:
        return _("BCB processed it, and gave no verdict.")
    if file.sta_code:
        return _("It reached state %(code)s, the last for its type. BCB gave no verdict.") % {"code": file.sta_code}
    return _("It was recorded as completed, without STA's state.")


def _adoption(file: OutboundFile) -> Event | None:
    """If its protocol was filed by hand, the event that says so, with STA's hash where that differs from ours."""
    adoptions = Event.objects.filter(subject=file.pk, kind="file.adopted").order_by("-id")
    return next((each for each in adoptions if file.protocol in each.message), None)


def receipt(request: HttpRequest, file: OutboundFile) -> HttpResponse:
    if not has_receipt(file):
        raise Http404
    history = (file.sta_state or {}).get("history", ())
    return draw(
        request,
        "outbound/receipt.html",
        title=_("Receipt for protocol %(protocol)s") % {"protocol": file.protocol},
        file=file,
        verdict=verdict(file),
        adoption=_adoption(file),
        history=[state | {"at": state["at"] and datetime.fromisoformat(state["at"])} for state in history],
        now=timezone.now(),
        back=url_of(file),
    )
