"""The settings page lists the registry, whether or not a setting has an override."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import Notice, draw
from backoffice.admin.tasks import Done, ReasonForm, Task
from backoffice.wording import badge, say
from config_overrides.models import ConfigOverride
from config_overrides.overrides import Standing, change, standings
from config_overrides.setting import as_text, registry

PERMISSION = "config_overrides.change_configoverride"
SOURCES = {"override": _("Override"), "environment": _("Environment"), "default": _("Default")}


class UnsetForm(ReasonForm):
    seen = forms.IntegerField(widget=forms.HiddenInput)


class SetForm(UnsetForm):
    text = forms.CharField(label=_("Value"), max_length=2000)
    field_order = ["text", "reason"]

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        setting = initial["setting"]
        self.fields["text"].help_text = f"{say(setting.help)} {capfirst(say(setting.allowed))}."


def _standing(row: ConfigOverride) -> Standing:
    return next(each for each in standings() if each.setting.key == row.key)


def _initial(row: ConfigOverride) -> dict[str, Any]:
    standing = _standing(row)
    return {"setting": standing.setting, "text": as_text(standing.value), "seen": standing.version}


def _change(row: ConfigOverride, *, by: str, reason: str, seen: int, text: str | None = None) -> Done:
    change(key=row.key, text=text, by=by, reason=reason, seen=seen)
    return Done(gettext("Saved. Every worker uses it within 5 seconds."))


def _source(standing: Standing) -> str:
    return badge("idle" if standing.source == "default" else "busy", SOURCES[standing.source])


@admin.register(ConfigOverride)
class SettingAdmin(ConsoleAdmin[ConfigOverride]):
    facts = ["current", "default", "allowed", "variable"]
    tasks = [
        Task(name="set", label=_("Change"), permission=PERMISSION, form=SetForm, initial=_initial, run=_change),
        Task(
            name="unset",
            label=_("Remove the override"),
            permission=PERMISSION,
            form=UnsetForm,
            intro=_("The setting returns to its environment variable, or else to its default."),
            initial=_initial,
            applies=lambda row: ConfigOverride.objects.filter(pk=row.pk).exists(),
            run=_change,
        ),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        rows = [
            {
                "key": each.setting.key,
                "help": say(each.setting.help),
                "value": as_text(each.value),
                "source": _source(each),
                "last_change": each.last_change,
            }
            for each in standings()
        ]
        return draw(request, "config_overrides/settings.html", title=capfirst(self.opts.verbose_name_plural), rows=rows)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> ConfigOverride | None:
        return ConfigOverride(key=object_id) if object_id in registry else None

    def badge(self, row: ConfigOverride) -> str:
        return _source(_standing(row))

    def notice(self, row: ConfigOverride) -> Notice:
        return Notice("", [say(registry[row.key].help)])

    @admin.display(description=_("value"))
    def current(self, row: ConfigOverride) -> str:
        return as_text(_standing(row).value)

    @admin.display(description=_("default"))
    def default(self, row: ConfigOverride) -> str:
        return as_text(registry[row.key].default)

    @admin.display(description=_("allowed"))
    def allowed(self, row: ConfigOverride) -> str:
        return say(registry[row.key].allowed)

    @admin.display(description=_("environment variable"))
    def variable(self, row: ConfigOverride) -> str:
        return registry[row.key].variable
