"""What all pages have in common: who may open one, and how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.debug import sensitive_post_parameters

from backoffice.jobs import running

type View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Button:
    label: object
    url: str
    primary: bool = False
    posts: bool = False  # with the id of the page's row


@dataclass(frozen=True)
class Notice:
    """What a row's page says first. `tone` is good, bad, warn or busy."""

    tone: str
    lines: Sequence[object]
    progress: tuple[int, int] | None = None  # bytes done, and in all


def unless_stopped(job: str, notice: Notice) -> Notice:
    """A page promises work only if a worker is there to do it."""
    if job in running():
        return notice
    return Notice("bad", [gettext("No worker is running, so nothing happens to it until one starts.")])


def who(request: HttpRequest) -> str:
    return request.user.get_username()


def url_of(target: Model | type[Model], page: str = "change") -> str:
    """A page of a row, or of a model."""
    name = f"admin:{target._meta.app_label}_{target._meta.model_name}_{page}"
    return reverse(name, args=[target.pk] if isinstance(target, Model) else [])


def may_view(request: HttpRequest, model: type[Model]) -> bool:
    return request.user.has_perm(f"{model._meta.app_label}.view_{model._meta.model_name}")


def guarded(view: View, model: type[Model], permission: str = "") -> View:
    """Every page of a model takes the permission to view it, and may take one more."""

    @sensitive_post_parameters()
    def checked(request: HttpRequest, **arguments: str) -> HttpResponseBase:
        if not may_view(request, model) or (permission and not request.user.has_perm(permission)):
            raise PermissionDenied
        return view(request, **arguments)

    return admin.site.admin_view(checked)


def draw(request: HttpRequest, template: str, *, status: int = 200, **context: Any) -> TemplateResponse:
    return TemplateResponse(request, template, admin.site.each_context(request) | context, status=status)
