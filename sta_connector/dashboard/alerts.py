"""Open alerts, as concerns."""

from collections.abc import Iterator, Sequence

from django.db.models import F
from django.utils.translation import gettext as _

from backoffice.admin.pages import url_of
from backoffice.models import Alert
from backoffice.wording import brasilia
from sta_connector.dashboard.concern import Concern, Link, capped_count, list_url

SHOWN = 5


def open_alerts(*, but: Sequence[str]) -> Iterator[Concern]:
    """Those that nobody has acknowledged come first, so that they are never the ones left out."""
    alerts = Alert.objects.open().exclude(kind__in=but)
    for alert in alerts.order_by(F("acknowledged_at").desc(nulls_first=True), "-id")[:SHOWN]:
        facts = {"time": brasilia(alert.opened_at), "who": alert.acknowledged_by, "note": alert.note}
        if alert.acknowledged_at:
            tone, advice = "warn", _("Open since %(time)s. Acknowledged by %(who)s. %(note)s")
        else:
            tone, advice = "bad", _("Open since %(time)s. Nobody has acknowledged it.")
        yield Concern(tone, str(alert), advice % facts, action=Link(_("See alert"), url_of(alert)))


def all_alerts() -> Link | None:
    """The way to those that are not shown, which is also where to acknowledge them."""
    count = capped_count(Alert.objects.open())
    return Link(_("Open alerts"), list_url(Alert, open="yes"), count) if count else None
