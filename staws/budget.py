"""The query budget of an institution: a sliding window, shared by all nodes and accounts."""

from enum import StrEnum

from django.db.models import Count
from django.db.models.functions import Now

from backoffice.leases import from_now
from backoffice.run import transactional
from config_overrides.catalog import QUERIES_PER_MINUTE
from staws.models import Institution, SpentQuery

# STA counts a query when it arrives, which is a little after we count it.
WINDOW_SECONDS = 61


class Purpose(StrEnum):
    FOLLOW = "follow"
    POLL = "poll"
    RESUME = "resume"  # and probes, and whatever else is needed to get a file going


# Shares of the budget: what nobody else may take, and the most that it may take.
KEPT = {Purpose.FOLLOW: 0.15, Purpose.POLL: 0.1, Purpose.RESUME: 0.1}
MOST = {Purpose.FOLLOW: 0.6, Purpose.POLL: 0.4, Purpose.RESUME: 1.0}


def lock(institution: str) -> None:
    # no_key: rows that merely refer to the institution need not wait.
    list(Institution.objects.filter(pk=institution).select_for_update(no_key=True).values_list("pk"))


def pace(purpose: Purpose) -> float:
    """Seconds between queries that a purpose can keep up for ever."""
    return WINDOW_SECONDS / int(QUERIES_PER_MINUTE() * MOST[purpose])


@transactional
def spend(institution: str, purpose: Purpose) -> bool:
    """False if the query must wait."""
    lock(institution)
    window = SpentQuery.objects.filter(institution=institution)
    window.filter(at__lt=from_now(-WINDOW_SECONDS)).delete()
    spent = dict(window.values_list("purpose").annotate(Count("id")))
    limit = QUERIES_PER_MINUTE()
    others = sum(max(spent.get(other, 0), int(limit * KEPT[other])) for other in Purpose if other != purpose)
    if spent.get(purpose, 0) >= min(limit - others, int(limit * MOST[purpose])):
        return False
    SpentQuery.objects.create(institution_id=institution, purpose=purpose, at=Now())
    return True


def spent_by_institution() -> dict[str, int]:
    recent = SpentQuery.objects.filter(at__gte=from_now(-WINDOW_SECONDS))
    return dict(recent.values_list("institution").annotate(Count("id")))
