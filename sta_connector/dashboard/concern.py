"""What the dashboard says of one thing that needs a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.db.models import Model, QuerySet

from backoffice.admin.pages import url_of
from backoffice.admin.paging import COUNT_CAP
from backoffice.wording import digits


@dataclass(frozen=True)
class Link:
    text: str
    url: str
    note: str = ""


@dataclass(frozen=True)
class Concern:
    tone: str  # bad or warn
    title: str
    advice: str = ""
    count: str = ""
    links: Sequence[Link] = ()
    action: Link | None = None


def list_url(model: type[Model], **terms: object) -> str:
    return f"{url_of(model, 'changelist')}?{urlencode(terms, safe=',')}"


def capped_count(rows: QuerySet[Any]) -> str:
    """Empty if there are none. It stops where lists stop counting, so that a pile-up cannot slow the page."""
    count = rows.order_by().values("pk")[: COUNT_CAP + 1].count()
    return f"{digits(COUNT_CAP)}+" if count > COUNT_CAP else digits(count) if count else ""
