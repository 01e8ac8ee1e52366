"""Show a filing and BCB's responses to it on each other's pages. The two apps know only protocol numbers."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.columns import Column
from backoffice.admin.pages import may_view, url_of
from backoffice.admin.timeline import Entry
from backoffice.wording import link
from inbound.admin.files import InboundFileAdmin, preview_panel
from inbound.models import InboundFile
from outbound.admin.files import OutboundFileAdmin
from outbound.admin.outlook import status_badge
from outbound.models import FormerProtocol, OutboundFile

MAX_PREVIEWS = 3


def _responses(request: HttpRequest, file: OutboundFile) -> QuerySet[InboundFile]:
    protocols = [*filter(None, [file.protocol]), *file.former_protocols.values_list("protocol", flat=True)]
    return InboundFile.objects.filter(origin__in=protocols if may_view(request, InboundFile) else [])


def _entries(request: HttpRequest, file: OutboundFile) -> list[Entry]:
    words = gettext("BCB answered with %(name)s (%(status)s).")
    return [
        Entry(each.created_at, words % {"name": each, "status": each.get_status_display()}, url=url_of(each))
        for each in _responses(request, file)
    ]


def _previews(request: HttpRequest, file: OutboundFile) -> str:
    current = [each for each in _responses(request, file).order_by("-created_at") if each.origin == file.protocol]
    panels = [
        preview_panel(request, each, heading=format_html(gettext("Response: {name}"), name=link(url_of(each), each)))
        for each in current[:MAX_PREVIEWS]
    ]
    return format_html_join("", "{}", zip(panels))


def _filing(response: InboundFile) -> str:
    if not response.origin:
        return ""
    former = list(FormerProtocol.objects.filter(pk=response.origin).values_list("file", flat=True))
    file = OutboundFile.objects.filter(Q(protocol=response.origin) | Q(pk__in=former)).first()
    return format_html("{} {}", link(url_of(file), file), status_badge(file)) if file else ""


OutboundFileAdmin.extend(stories=[_entries], panels=[_previews])
InboundFileAdmin.extend(facts=[Column("filing", _("Answers the filing"), _filing)])
