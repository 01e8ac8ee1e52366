"""Occurrences and files as the pages' tables show them."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext

from backoffice.admin.pages import may_view, url_of
from deadlines.standing import Standing, State
from deadlines.wording import minute
from outbound.admin.outlook import status_badge
from outbound.models import OutboundFile

TONES = ["bad", "warn"]  # of those that need a person, worst first
STATE_TONES = {
    State.ACCEPTED: "good",
    State.LATE: "warn",
    State.ON_ITS_WAY: "busy",
    State.STOPPED: "bad",
    State.REJECTED: "bad",
    State.MISSED: "bad",
}
MAX_FILES = 50


def tone(standing: Standing) -> str:
    plain = STATE_TONES.get(standing.state, "")
    return "warn" if standing.at_risk and plain != "bad" else plain


def label(standing: Standing) -> str:
    if standing.state == State.ACCEPTED and standing.filing and not standing.filing.verdict:
        return gettext("Completed, no verdict")
    if standing.at_risk and tone(standing) == "warn":
        return gettext("At risk: %(state)s") % {"state": standing.state.label.lower()}
    return str(standing.state.label)


def rows(standings: Iterable[Standing]) -> list[dict[str, Any]]:
    return [
        {
            "occurrence": each.occurrence,
            "url": url_of(each.occurrence),
            "due": minute(each.occurrence.due_at),
            "tone": tone(each),
            "label": label(each),
            "why": each.why,
        }
        for each in standings
    ]


def files_panel(request: HttpRequest, files: QuerySet[OutboundFile], title: str, **terms: str) -> str:
    """`terms` filter the list of files, for those that do not fit."""
    newest = list(files.order_by("-created_at", "-id")[: MAX_FILES + 1]) if may_view(request, OutboundFile) else []
    panel = {
        "title": title,
        "files": [(file, url_of(file), status_badge(file)) for file in newest[:MAX_FILES]],
        "all_files": len(newest) > MAX_FILES and f"{url_of(OutboundFile, 'changelist')}?{urlencode(terms)}",
    }
    return render_to_string("deadlines/files.html", panel) if newest else ""
