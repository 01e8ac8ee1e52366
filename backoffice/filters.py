"""What every list shares. One FilterSet serves the admin, a command and the API."""

import unicodedata
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from typing import Any

from django import forms
from django.db.models import Model, Q, QuerySet, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_filters import BaseInFilter, ChoiceFilter, DateFilter, FilterSet

from backoffice.phrases import Refusal, phrase

FEW_NAMES = 2000


def fold(text: str) -> str:
    """Text as search compares it: no case and no accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def find_by_name[M: Model](rows: QuerySet[M], text: str, *, exact: Q) -> QuerySet[M]:
    """An exact match comes from an index. Only if there is none are all names read for the text."""
    if (found := rows.filter(exact | Q(name_key=fold(text)))).exists():
        return found
    # Their index is far smaller than the table. Where many match, a list in order fills its page early instead.
    part = Q(GreaterThan(StrIndex("name_key", Value(fold(text))), 0))  # SQLite's LIKE is six times slower
    names = list(rows.model._default_manager.filter(part).values_list("name_key", flat=True)[:FEW_NAMES])
    return rows.filter(Q(name_key__in=names) if len(names) < FEW_NAMES else part)


class DayField(forms.DateField):
    """Day first in either language, so that 01/02 never means two dates."""

    input_formats = ["%d/%m/%Y", "%Y-%m-%d", "%d-%m-%Y", "%d.%m.%Y"]
    default_error_messages = {"invalid": _("Write the date as 31/01/2027 or 2027-01-31.")}

    def to_python(self, value: Any) -> date | None:
        day = super().to_python(value)
        if day and not 1990 <= day.year <= 2999:
            raise forms.ValidationError(self.error_messages["invalid"], code="invalid")
        return day


class DayFilter(DateFilter):  # type: ignore[misc]
    """A Brasília day against a timestamp, both ends included. It compares the bare column, so indexes serve it."""

    field_class = DayField

    def filter(self, qs: QuerySet[Any], value: date | None) -> QuerySet[Any]:
        edge = time.min if self.lookup_expr == "gte" else time.max
        moment = value and datetime.combine(value, edge, timezone.get_default_timezone())
        result: QuerySet[Any] = super().filter(qs, moment)
        return result


class _AnyCaseField(ChoiceFilter.field_class):  # type: ignore[misc]
    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).strip().lower()


class ChoicesFilter(BaseInFilter, ChoiceFilter):  # type: ignore[misc]
    """One choice, or several joined by commas, in any case."""

    field_class = _AnyCaseField


class YesNoFilter(ChoiceFilter):  # type: ignore[misc]
    """django-filter's own reads a word that it does not know as no filter at all."""

    field_class = _AnyCaseField

    def __init__(self, condition: Q | Callable[[], Q], *, label: Any) -> None:
        super().__init__(label=label, choices=[("yes", _("Yes")), ("no", _("No"))])
        self.condition = condition

    def filter(self, qs: QuerySet[Any], value: str) -> QuerySet[Any]:
        if not value:
            return qs
        condition = self.condition() if callable(self.condition) else self.condition
        return qs.filter(condition if value == "yes" else ~condition)


def filtered[M: Model](filter_set: type[FilterSet], terms: Mapping[str, str], rows: QuerySet[M]) -> QuerySet[M]:
    """django-filter answers a bad value or an unknown key with every row. This refuses both."""
    for key in terms.keys() - filter_set.base_filters.keys():
        known = ", ".join(filter_set.base_filters)
        raise Refusal(phrase("There is no filter named “{key}”. The filters are: {known}.", key=key, known=known))
    if terms.get("search", "").strip() and not fold(terms["search"]).strip():
        raise Refusal(phrase("There is nothing to search for in “{text}”.", text=terms["search"]))
    bound = filter_set(terms, queryset=rows)
    for key, errors in bound.errors.items():
        raise Refusal(phrase("Filter {key}: {error}", key=bound.form[key].label or key, error=errors[0]))
    result: QuerySet[M] = bound.qs
    return result
