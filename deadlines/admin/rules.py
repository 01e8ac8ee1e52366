"""The list of deadlines, and a deadline's page."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import URLPattern
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import Button, url_of
from backoffice.admin.tasks import Done, Task, WhyForm
from backoffice.wording import badge, say
from deadlines.admin.rule_form import rule_page
from deadlines.admin.tables import files_panel, rows
from deadlines.models import Deadline, Occurrence
from deadlines.plan import plan_ahead
from deadlines.rules import end_deadline
from deadlines.standing import standings
from deadlines.strays import strays
from deadlines.wording import rule_words

ADD, CHANGE = "deadlines.add_deadline", "deadlines.change_deadline"
AROUND = 4


def _end(deadline: Deadline, **fields: Any) -> Done:
    end_deadline(deadline=deadline, **fields)
    return Done(gettext("The deadline was ended."))


def _strays(request: HttpRequest, row: Deadline) -> str:
    title = gettext("Files that name no period that is owed, and need reassigning")
    return "" if row.ended_at else files_panel(request, strays(row), title, type=row.file_type)


def _around_now(request: HttpRequest, row: Deadline) -> str:
    plan_ahead()
    now, ids = timezone.now(), row.occurrences.values_list("pk", flat=True)
    past, coming = ids.filter(due_at__lt=now).order_by("-due_at"), ids.filter(due_at__gte=now).order_by("due_at")
    near = rows(standings(Occurrence.objects.filter(pk__in=[*past[:AROUND], *coming[:AROUND]])))
    panel = {"title": gettext("Due dates"), "rows": near, "brief": True}
    return render_to_string("deadlines/occurrences.html", panel) if near else ""


@admin.register(Deadline)
class DeadlineAdmin(ConsoleAdmin[Deadline]):
    ordering = ["name", "id"]
    intro = _("What each institution owes. None comes built in: BCB changes its deadlines, so confirm yours.")
    list_display = ["name", "file_type", "account", "description", "badge"]
    facts = ["description", "file_type", "account", "warn_hours", "by_submission", "start", "created_at", "ended_at"]
    panels = [_strays, _around_now]
    tasks = [
        Task(
            name="end",
            label=_("End this deadline"),
            permission=CHANGE,
            form=WhyForm,
            intro=_("Nothing more will fall due. What was missed stays missed until it is filed or waived."),
            applies=lambda row: not row.ended_at,
            run=_end,
        )
    ]

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.route("add", rule_page, ADD), self.row_route("rule", rule_page, CHANGE)]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Deadline]:
        return super().get_queryset(request).select_related("account")

    def list_buttons(self, request: HttpRequest) -> list[Button]:
        add = Button(gettext("Add a deadline"), url_of(Deadline, "add"), primary=True)
        return [add] if request.user.has_perm(ADD) else []

    def buttons(self, request: HttpRequest, row: Deadline) -> list[Button]:
        change = Button(gettext("Change the rule"), url_of(row, "rule"))
        return ([change] if request.user.has_perm(CHANGE) and not row.ended_at else []) + super().buttons(request, row)

    def subject(self, row: Deadline) -> str:
        return row.subject

    @admin.display(description=_("state"))
    def badge(self, row: Deadline) -> str:
        return badge("", gettext("Ended")) if row.ended_at else badge("busy", gettext("Watched"))

    @admin.display(description=_("rule"))
    def description(self, row: Deadline) -> str:
        return say(rule_words(row))

    @admin.display(description=_("owed from"))
    def start(self, row: Deadline) -> str:
        return f"{row.starts_on:%d/%m/%Y}"
