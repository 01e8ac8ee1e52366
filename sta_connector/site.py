"""The admin site. Django's own, with the environment on every page."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

BANNERS = {
    "simulator": _("Simulator: nothing here reaches BCB"),
    "homologation": _("Homologation: BCB's test environment, where no filing counts"),
    "production": _("Production: what is sent here is filed with BCB"),
}
MENU = ["outbound", "inbound", "deadlines", "retries", "backoffice", "staws", "config_overrides"]


class ConsoleSite(admin.AdminSite):
    site_header = site_title = "STA Connector"
    site_url = None

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        environment = {"environment": settings.STA_ENVIRONMENT, "banner": BANNERS[settings.STA_ENVIRONMENT]}
        return super().each_context(request) | environment

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        def place(app: dict[str, Any]) -> int:
            return MENU.index(app["app_label"]) if app["app_label"] in MENU else len(MENU)

        return sorted(super().get_app_list(request, app_label), key=place)
