"""A name in `list_display`, `facts` or `exported`, as a label and a way to read it from a row."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from operator import attrgetter, methodcaller
from typing import Any

from django.contrib.admin import ModelAdmin
from django.contrib.admin.utils import label_for_field
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from backoffice.wording import brasilia


@dataclass(frozen=True)
class Column:
    name: str
    label: object
    read: Callable[[Any], object]

    def of(self, row: object) -> object:
        """Empty text where the row has no value."""
        value = self.read(row)
        if isinstance(value, datetime):
            return brasilia(value)
        if isinstance(value, date):
            return f"{value:%d/%m/%Y}"
        if isinstance(value, bool):
            return _("Yes") if value else _("No")
        return "" if value is None else value


def columns(pages: ModelAdmin[Any], names: Iterable[Any]) -> list[Column]:
    def reader(name: str) -> Callable[[Any], object]:
        if hasattr(pages.model, f"get_{name}_display"):
            return methodcaller(f"get_{name}_display")
        return attrgetter(name) if hasattr(pages.model, name) else getattr(pages, name)

    def named(name: str) -> Column:
        return Column(name, capfirst(str(label_for_field(name, pages.model, pages))), reader(name))

    return [each if isinstance(each, Column) else named(each) for each in names]
