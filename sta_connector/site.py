"""The admin site. Django's own, with the environment on every page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path
from django.utils.translation import gettext_lazy as _

BANNERS = {
    "simulator": _("Simulator: nothing here reaches BCB"),
    "homologation": _("Homologation: BCB's test environment, where no filing counts"),
    "production": _("Production: what is sent here is filed with BCB"),
}
MENU = ["outbound", "inbound", "deadlines", "retries", "backoffice", "staws", "config_overrides"]
ACCESS = ["auth", "sta_connector"]  # users and API tokens share a heading


class ConsoleSite(admin.AdminSite):
    site_header = site_title = "STA Connector"
    site_url = None

    # The dashboard's and the logins' modules use this site, so they cannot be imported before it exists.

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        from sta_connector.dashboard.view import dashboard

        return dashboard(request)

    def login(self, request: HttpRequest, extra_context: Any = None) -> Any:
        from sta_connector.logins.pages import Login

        return Login.as_view()(request)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        from sta_connector.dashboard.urls import urlpatterns
        from sta_connector.logins.pages import two_step

        own = [path(str(each.pattern), self.admin_view(each.callback), name=each.name) for each in urlpatterns]
        return [*own, path("two-step/", two_step, name="two_step"), *super().get_urls()]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        environment = {"environment": settings.STA_ENVIRONMENT, "banner": BANNERS[settings.STA_ENVIRONMENT]}
        return super().each_context(request) | environment

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        def place(app: dict[str, Any]) -> int:
            return MENU.index(app["app_label"]) if app["app_label"] in MENU else len(MENU)

        apps = sorted(super().get_app_list(request, app_label), key=place)
        access = [app for app in apps if app["app_label"] in ACCESS]
        models = [model for app in access for model in app["models"]]
        joined = [app | {"name": _("Access"), "models": models} for app in access[:1]]
        return [*(app for app in apps if app not in access), *joined]

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        """The menu is the index of apps."""
        if not (apps := self.get_app_list(request, app_label)):
            raise Http404
        return HttpResponseRedirect(apps[0]["models"][0]["admin_url"])

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        """A refusal keeps the menu and the banner."""

        @wraps(view)
        def explained(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            try:
                return view(request, *args, **kwargs)
            except PermissionDenied:
                return self._problem(request, 403, _("Not allowed"), _("Your role does not allow this."))
            except Http404:
                return self._problem(request, 404, _("Not found"), _("There is no such page, or its record is gone."))

        return super().admin_view(explained, cacheable)

    def _problem(self, request: HttpRequest, status: int, title: object, problem: object) -> HttpResponse:
        context = self.each_context(request) | {"title": title, "problem": problem}
        return TemplateResponse(request, "console/problem.html", context, status=status)
