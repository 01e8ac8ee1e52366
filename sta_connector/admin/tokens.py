"""API tokens. Only administrators see these pages."""

from collections.abc import Sequence

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.tasks import Done, Task
from backoffice.wording import badge
from sta_connector.api.tokens import create_token, revoke_token
from sta_connector.models import ApiToken, Scope
from staws.models import Account


class TokenForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=60)
    owner = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("username"),
        label=_("Owner"),
        help_text=_("The token acts in this user's name, and can never do more than they can."),
    )
    scopes = forms.MultipleChoiceField(label=_("Permissions"), choices=Scope, widget=forms.CheckboxSelectMultiple)
    accounts = forms.ModelMultipleChoiceField(
        Account.objects.all(), label=_("Accounts"), widget=forms.CheckboxSelectMultiple
    )


def _add(*, name: str, owner: User, scopes: list[str], accounts: Sequence[Account], by: str) -> Done:
    secret = create_token(name=name, owner=owner, scopes=scopes, accounts=accounts, by=by)
    return Done(gettext("The token was made."), ApiToken.objects.get(name=name), secret)


def _revoke(token: ApiToken, *, by: str, reason: str) -> Done:
    revoke_token(token=token, by=by, reason=reason)
    return Done(gettext("The token was revoked."))


@admin.register(ApiToken)
class ApiTokenAdmin(ConsoleAdmin[ApiToken]):
    ordering = ["name"]
    intro = _("A token lets another system use the API, which is described at /api/v1/docs.")
    list_display = ["name", "owner", "description", "account", "badge", "used_at"]
    facts = ["owner", "description", "account", "created_at", "used_at", "revoked_at"]
    list_tasks = [
        Task(name="add", label=_("Add token"), permission="sta_connector.add_apitoken", form=TokenForm, run=_add)
    ]
    tasks = [
        Task(
            name="revoke",
            label=_("Revoke"),
            permission="sta_connector.change_apitoken",
            intro=_("Whatever uses this token is refused from now on. This cannot be undone."),
            applies=lambda token: not token.revoked_at,
            run=_revoke,
        )
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiToken]:
        return super().get_queryset(request).select_related("owner").prefetch_related("accounts")

    @admin.display(description=_("permissions"))
    def description(self, token: ApiToken) -> str:
        return "; ".join(str(scope.label) for scope in Scope if scope in token.scopes)

    @admin.display(description=_("accounts"))
    def account(self, token: ApiToken) -> str:
        return ", ".join(map(str, token.accounts.all()))

    @admin.display(description=_("state"))
    def badge(self, row: ApiToken) -> str:
        if row.revoked_at:
            return badge("idle", gettext("Revoked"))
        return badge("active", gettext("Active")) if row.owner.is_active else badge("paused", gettext("Owner disabled"))

    def subject(self, row: ApiToken) -> str:
        return f"token:{row.name}"

    def find_subject(self, request: HttpRequest, subject: str) -> ApiToken | None:
        return ApiToken.objects.filter(name=subject[6:]).first() if subject.startswith("token:") else None
