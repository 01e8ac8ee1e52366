"""A month of occurrences. The calendar page and the `deadlines` command both list this."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter, FilterSet

from backoffice.filters import ChoicesFilter, filtered
from backoffice.phrases import Refusal, phrase
from deadlines.days import at, month_start
from deadlines.models import Deadline, Occurrence
from deadlines.plan import horizon
from deadlines.standing import Standing, State, standings
from deadlines.watch import needing_attention
from outbound.periods import parse_period
from staws.filters import AccountFilter, TypeFilter


class MonthFilter(FilterSet):  # type: ignore[misc]
    """It picks deadlines. The month and the state are not columns, so `month_of` applies those."""

    month = CharFilter(label=_("Month due"), method="later")
    state = ChoicesFilter(label=_("State"), choices=[*State.choices, ("at_risk", _("At risk"))], method="later")
    type = TypeFilter()
    account = AccountFilter()

    def later[T](self, deadlines: T, _name: str, _value: object) -> T:
        return deadlines


@dataclass(frozen=True)
class Month:
    first: date
    due: list[Standing]
    others: list[Standing]  # of other months, and in need of a person


def month_of(terms: Mapping[str, str]) -> Month:
    """Raises a Refusal for a bad filter."""
    deadlines = set(filtered(MonthFilter, terms, Deadline.objects.all()).values_list("pk", flat=True))
    named = parse_period(terms.get("month", ""))
    first = month_start(date.fromisoformat(f"{named[:7]}-01") if named else timezone.localdate())
    if first > horizon():
        raise Refusal(phrase("Deadlines are planned up to {month}.", month=f"{horizon():%m/%Y}"))
    asked = terms.get("state", "").strip()
    states = {state.strip().lower() for state in asked.split(",")}

    def wanted(each: Standing) -> bool:
        in_state = not asked or each.state in states or (each.at_risk and "at_risk" in states)
        return in_state and each.occurrence.deadline_id in deadlines

    urgent, start, end = needing_attention(), at(first), at(month_start(first, 1))
    due = standings(Occurrence.objects.filter(deadline__in=deadlines, due_at__gte=start, due_at__lt=end))
    others = [each for each in urgent if not start <= each.occurrence.due_at < end]
    return Month(first, list(filter(wanted, due)), list(filter(wanted, others)))
