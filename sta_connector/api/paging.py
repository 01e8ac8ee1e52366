"""Lists go through the admin's FilterSets, newest first, and are paged by cursor."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from django_filters import FilterSet
from ninja import Field, Schema
from ninja.errors import HttpError

from backoffice.filters import filtered
from backoffice.ordering import first, past
from sta_connector.api.problems import DOCUMENTED


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str = Field("", description="The `next` of the page before.")


def documented(filter_set: type[FilterSet]) -> dict[str, Any]:
    def describe(each: Any) -> str:
        return " ".join([str(each.label), *(f"`{v}`" for v, _ in each.extra.get("choices", ()))])

    filters = [
        {"name": name, "in": "query", "schema": {"type": "string"}, "description": describe(each)}
        for name, each in filter_set.base_filters.items()
    ]
    return DOCUMENTED | {"parameters": filters}


def page[M: Model](
    request: HttpRequest,
    paging: Paging,
    filter_set: type[FilterSet],
    rows: QuerySet[M],
    *,
    newest_by: str,
    show: Callable[[M], dict[str, Any]],
) -> dict[str, Any]:
    # A repeated key, as in status=a&status=b, means both.
    terms = {key: ",".join(values) for key, values in request.GET.lists() if key not in Paging.model_fields}
    rows = filtered(filter_set, terms, rows).prefetch_related("account").order_by(f"-{newest_by}", "-id")
    if paging.cursor:
        rows = past(rows, _read(paging.cursor))
    found = first(rows, paging.limit + 1)
    last = found[-2] if len(found) > paging.limit else None
    cursor = last and urlsafe_base64_encode(f"{getattr(last, newest_by).isoformat()} {last.pk}".encode())
    return {"items": [show(row) for row in found[: paging.limit]], "next": cursor}


def _read(cursor: str) -> tuple[datetime, str]:
    try:
        text, pk = urlsafe_base64_decode(cursor).decode().split(" ", 1)
        at = datetime.fromisoformat(text)
        if at.tzinfo and 1 < at.year < 9999 and pk.isprintable():
            return at, pk
    except ValueError:
        pass
    raise HttpError(422, "The cursor is not one that this API gave.")
