"""Blocks that other apps add, without importing the dashboard.

Give a registered ModelAdmin a method `dashboard_block(request) -> Notice | None`. Its lines, which may be rendered
templates, fill a card for the users who may view the model. A tone of `bad` or `warn` puts the card among what needs
attention, and withholds the all-clear. Name the kinds of alert that the card makes redundant in `dashboard_alerts`.
"""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from backoffice.admin.pages import Notice, may_view


def _contributors(request: HttpRequest) -> list[Any]:
    registered = admin.site._registry.items()
    return [pages for model, pages in registered if hasattr(pages, "dashboard_block") and may_view(request, model)]


def blocks(request: HttpRequest) -> list[Notice]:
    return [block for pages in _contributors(request) if (block := pages.dashboard_block(request))]


def alerts_in_blocks(request: HttpRequest) -> list[str]:
    return [kind for pages in _contributors(request) for kind in getattr(pages, "dashboard_alerts", ())]
