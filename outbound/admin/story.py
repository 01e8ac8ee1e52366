"""What a file's timeline shows besides its own events."""

from datetime import datetime

from django.http import HttpRequest
from django.utils.translation import gettext as _

from backoffice.admin.pages import url_of
from backoffice.admin.timeline import Entry
from backoffice.models import Event
from outbound.models import OutboundFile
from staws.client.results import INCOMPLETE


def sta_states(request: HttpRequest, file: OutboundFile) -> list[Entry]:
    """Those of STA's history that came and went between two queries, and so made no event."""
    events = Event.objects.filter(subject=file.pk, at__gte=file.protocol_at or file.created_at)
    rows = list(events.values_list("at", "kind", "words"))
    told = {words[1].get("code"): at for at, _kind, words in rows}
    # STA keeps whole seconds by its own clock, so no state is put before the last byte or the state before it.
    latest = max((at for at, kind, _words in rows if kind == "file.uploaded"), default=file.created_at)
    entries = []
    for state in (file.sta_state or {}).get("history", ()):
        if learned := told.get(str(state["code"])):
            latest = max(latest, learned)
        elif state["at"] and state["code"] not in INCOMPLETE:
            said = ": ".join(filter(None, [state["description"], state["detail"]]))
            latest = max(latest, datetime.fromisoformat(state["at"]))
            entries.append(Entry(latest, _("STA state %(code)s: %(said)s") % {"code": state["code"], "said": said}))
    return entries


def corrections(request: HttpRequest, file: OutboundFile) -> list[Entry]:
    return [
        Entry(each.created_at, _("Corrected by %(name)s.") % {"name": each}, each.submitted_by, url=url_of(each))
        for each in OutboundFile.objects.filter(corrects=file.pk)
    ]
