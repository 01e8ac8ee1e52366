"""Where webhooks and callbacks go. Only administrators see these pages, since a URL may hold a token."""

from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode, urlsplit

from django import forms
from django.contrib import admin
from django.db import IntegrityError
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import Button, url_of
from backoffice.admin.tasks import Done, ReasonForm, Task, WordsField
from backoffice.phrases import Refusal, phrase
from backoffice.wording import badge
from retries import endpoints
from retries.admin.items import deliveries
from retries.admin.trying import REPLAY, TEST
from retries.models import Endpoint, ItemType, RetryItem, Topic
from staws.models import Account

ADD, CHANGE = "retries.add_endpoint", "retries.change_endpoint"


class EndpointForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=60)
    url = forms.CharField(label=_("URL"), max_length=2000)
    enabled = forms.BooleanField(label=_("Enabled"), required=False, initial=True)


class WebhookForm(EndpointForm):
    topics = forms.MultipleChoiceField(label=_("Events"), choices=Topic, widget=forms.CheckboxSelectMultiple)
    field_order = ["name", "url", "topics"]


class CallbackForm(EndpointForm):
    url = forms.CharField(label=_("URL"), max_length=2000, required=False)
    folder = forms.CharField(
        label=_("Folder"), max_length=1000, required=False, help_text=_("Instead of a URL: a full path on the workers.")
    )
    account = forms.ModelChoiceField(Account.objects.all(), label=_("Account"), required=False, empty_label=_("All"))
    systems = WordsField(label=_("Systems"), required=False, help_text=_("Like SCR, JUD. Empty means all."))
    file_types = WordsField(label=_("File types"), required=False, help_text=_("Like AJUD301. Empty means all."))
    field_order = ["name", "url", "folder", "account", "systems", "file_types"]


def _save(endpoint: Endpoint, *, by: str, **fields: Any) -> Done:
    for name, value in fields.items():
        setattr(endpoint, name, value)
    try:
        secret = endpoints.save_endpoint(endpoint=endpoint, by=by)
    except IntegrityError:
        raise Refusal(phrase("An endpoint named {name} exists already.", name=endpoint)) from None
    # Nothing is signed in a folder.
    return Done(gettext("The endpoint was saved."), endpoint, secret if secret and endpoint.url else "")


def _add(kind: str, **fields: Any) -> Done:
    return _save(Endpoint(kind=kind), **fields)


def _edit(kind: str, form: type[forms.Form]) -> Task[Endpoint]:
    return Task(
        name=f"edit_{kind}",
        label=_("Change"),
        permission=CHANGE,
        form=form,
        initial=forms.model_to_dict,
        applies=lambda endpoint: endpoint.kind == kind,
        overwrites=True,
        run=_save,
    )


def _rotate(endpoint: Endpoint, *, by: str) -> Done:
    return Done(gettext("The endpoint has a new secret."), secret=endpoints.rotate_secret(endpoint=endpoint, by=by))


class RemoveForm(ReasonForm):
    endpoint = forms.ModelChoiceField(Endpoint.objects.filter(enabled=False), label=_("Endpoint"))
    field_order = ["endpoint"]


def _remove(**fields: Any) -> Done:
    endpoints.remove_endpoint(**fields)
    return Done(gettext("The endpoint was removed."))


@admin.register(Endpoint)
class EndpointAdmin(ConsoleAdmin[Endpoint]):
    ordering = ["name"]
    intro = _("A webhook announces events. A callback hands each received file to the system that owns it.")
    list_display = ["name", "kind", "target", "description", "badge"]
    facts = ["kind", "url", "folder", "description", "old_secret_until"]
    stories = [lambda request, endpoint: deliveries(endpoint.lane)]
    list_tasks = [
        Task(name="add", label=_("Add webhook"), permission=ADD, form=WebhookForm, run=partial(_add, ItemType.WEBHOOK)),
        Task(
            name="add_callback",
            label=_("Add callback"),
            permission=ADD,
            form=CallbackForm,
            run=partial(_add, ItemType.CALLBACK),
        ),
        Task(
            name="remove",
            label=_("Remove a disabled endpoint"),
            permission=CHANGE,
            form=RemoveForm,
            intro=_("Every delivery that it is still owed is discarded."),
            run=_remove,
        ),
    ]
    tasks = [
        _edit(ItemType.WEBHOOK, WebhookForm),
        _edit(ItemType.CALLBACK, CallbackForm),
        replace(TEST, asks=False),
        Task(
            name="rotate",
            label=_("Rotate the secret"),
            permission=CHANGE,
            form=forms.Form,
            intro=_("For 24 hours both the old secret and the new one sign, so that the receiver can switch."),
            applies=lambda endpoint: endpoint.url,
            run=_rotate,
        ),
        REPLAY,
    ]

    @admin.display(description=_("goes to"))
    def target(self, endpoint: Endpoint) -> str:
        return endpoint.folder or urlsplit(endpoint.url).netloc

    @admin.display(description=_("takes"))
    def description(self, endpoint: Endpoint) -> str:
        routes = [*endpoint.topics, *filter(None, [endpoint.account]), *endpoint.systems, *endpoint.file_types]
        return ", ".join(map(str, routes)) or gettext("every file")

    @admin.display(description=_("state"))
    def badge(self, row: Endpoint) -> str:
        return badge("active", gettext("Enabled")) if row.enabled else badge("paused", gettext("Disabled"))

    def subject(self, row: Endpoint) -> str:
        return row.lane

    def buttons(self, request: HttpRequest, row: Endpoint) -> list[Button]:
        its_items = f"{url_of(RetryItem, 'changelist')}?{urlencode({'endpoint': row.name})}"
        return [*super().buttons(request, row), Button(gettext("Deliveries"), its_items)]
