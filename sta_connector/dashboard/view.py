"""The page, and the fragment with which it refreshes itself."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from backoffice.admin.pages import draw, may_view
from backoffice.models import Alert
from inbound.models import InboundFile
from outbound.models import OutboundFile
from sta_connector.dashboard import activity, attention, first_steps, history
from sta_connector.dashboard.alerts import all_alerts
from sta_connector.dashboard.blocks import blocks
from sta_connector.dashboard.periods import PERIODS
from staws.models import Account

DEFAULT_PERIOD = "week"


def dashboard(request: HttpRequest) -> HttpResponse:
    return draw(request, "dashboard/page.html", title=_("Dashboard"), **_context(request))


def live(request: HttpRequest) -> HttpResponse:
    return TemplateResponse(request, "dashboard/live.html", _context(request))


def _context(request: HttpRequest) -> dict[str, Any]:
    asked = request.GET.get("period", "")
    period = asked if asked in PERIODS else DEFAULT_PERIOD
    added = blocks(request)
    urgent = [block for block in added if block.tone in {"bad", "warn"}]
    context = {
        "now": timezone.localtime(),
        "period": period,
        "periods": PERIODS,
        "concerns": attention.concerns(request),
        "all_alerts": may_view(request, Alert) and all_alerts(),
        "sees_all": attention.sees_all(request),
        "urgent_blocks": urgent,
        "calm_blocks": [block for block in added if block not in urgent],
    }
    if not Account.objects.exists():
        context["steps"] = first_steps.steps(request)
        # Files may have been imported before any account.
        if not OutboundFile.objects.exists():
            return context
    if may_view(request, OutboundFile):
        context["history"] = history.of_period(PERIODS[period])
    if may_view(request, OutboundFile) or may_view(request, InboundFile):
        context["activity"] = activity.under_way(request)
    if may_view(request, Account):
        context["limits"] = activity.limits()
    return context
