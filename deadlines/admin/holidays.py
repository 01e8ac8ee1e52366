"""A year's holidays, national and the operator's own."""

import re
from typing import Any

from django import forms
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import draw
from backoffice.admin.tasks import Done, Task, WhyForm
from backoffice.filters import DayField
from deadlines.days import Calendar, national_holidays
from deadlines.models import SpecialDay
from deadlines.rules import set_day


class DayForm(WhyForm):
    day = DayField(label=_("Day"), widget=forms.TextInput({"placeholder": _("dd/mm/yyyy")}))
    business = forms.TypedChoiceField(
        label=_("It is"),
        choices=[("no", _("A holiday")), ("yes", _("A business day"))],
        coerce=lambda text: text == "yes",
    )
    field_order = ["day", "business"]


def _set_day(**fields: Any) -> Done:
    set_day(**fields)
    return Done(gettext("The calendar was changed, and so was whatever has yet to fall due."))


@admin.register(SpecialDay)
class HolidayAdmin(ConsoleAdmin[SpecialDay]):
    list_tasks = [
        Task(
            name="set",
            label=_("Add or remove a holiday"),
            permission="deadlines.change_specialday",
            form=DayForm,
            intro=_("It applies to every deadline. What has fallen due already keeps its date."),
            run=_set_day,
        )
    ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if not re.fullmatch("20[0-9]{2}", asked := request.GET.get("year", str(timezone.localdate().year))):
            raise Http404
        year, special = int(asked), Calendar.load().special
        national = national_holidays(year)
        days = sorted({*national, *(day for day in special if day.year == year)})
        return draw(
            request,
            "deadlines/holidays.html",
            title=gettext("Holidays of %(year)s") % {"year": year},
            years=[str(each) for each in (year - 1, year + 1) if 2000 <= each < 2100],
            days=[(day, national.get(day, ""), special.get(day)) for day in days],
            buttons=self.list_buttons(request),
        )

    def subject(self, row: SpecialDay) -> str:
        return f"day:{row.day}"
