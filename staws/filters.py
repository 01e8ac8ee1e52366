"""Filters by account, type and system, as people type them. A bad value raises a Refusal."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter

from staws.accounts import find_account
from staws.file_types import find_type


class AccountFilter(CharFilter):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(label=_("Account"))

    def filter(self, qs: QuerySet[Any], value: str) -> QuerySet[Any]:
        return qs.filter(account=find_account(value)) if value else qs


class TypeFilter(CharFilter):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(label=_("Type"))

    def filter(self, qs: QuerySet[Any], value: str) -> QuerySet[Any]:
        return qs.filter(file_type=find_type(value).name) if value else qs


class SystemFilter(CharFilter):  # type: ignore[misc]
    def __init__(self, field_name: str) -> None:
        super().__init__(field_name, label=_("System"))

    def filter(self, qs: QuerySet[Any], value: str) -> QuerySet[Any]:
        return qs.filter(**{self.field_name: value.upper()}) if value else qs
