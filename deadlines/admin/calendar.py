"""The calendar, an occurrence's page, and the dashboard's card."""

from calendar import SUNDAY
from calendar import Calendar as Weeks
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.lists import terms
from backoffice.admin.pages import Button, Notice, draw, may_view, url_of
from backoffice.admin.tasks import Done, ReasonForm, Task, WhyForm
from backoffice.phrases import Refusal
from backoffice.wording import badge, link, say
from deadlines import watch
from deadlines.admin.files import ASSIGN
from deadlines.admin.tables import TONES, files_panel, label, rows, tone
from deadlines.assign import enter_protocols
from deadlines.days import Calendar, month_start
from deadlines.models import Deadline, Occurrence
from deadlines.month import Month, MonthFilter, month_of
from deadlines.plan import horizon
from deadlines.standing import State, standing_of, standings
from deadlines.waivers import reinstate, waive
from outbound.models import OutboundFile

WAIVE = "deadlines.waive_occurrence"
ON_DASHBOARD = 6
ELSEWHERE = 50  # of other months, above the calendar


class ProtocolsForm(ReasonForm):
    protocols = forms.CharField(
        label=_("Protocol"), help_text=_("As STA Web shows it, like 1.474. For a filing in parts, give them all.")
    )
    field_order = ["protocols"]


def _enter(occurrence: Occurrence, **fields: Any) -> Done:
    enter_protocols(occurrence=occurrence, **fields)
    return Done(gettext("It was entered, and will count once STA confirms it."))


def _waive(occurrence: Occurrence, **fields: Any) -> Done:
    waive(occurrence=occurrence, **fields)
    return Done(gettext("It was waived."))


def _reinstate(occurrence: Occurrence, **fields: Any) -> Done:
    reinstate(occurrence=occurrence, **fields)
    return Done(gettext("It is owed again."))


def _files(request: HttpRequest, row: Occurrence) -> str:
    files = row.deadline.files().filter(period=row.period)
    return files_panel(request, files, gettext("Files"), type=row.deadline.file_type, period=row.period)


@admin.register(Occurrence)
class OccurrenceAdmin(ConsoleAdmin[Occurrence]):
    facts = ["rule", "account", "file_type", "period", "due_at", "warn_at", "waiver"]
    panels = [_files]
    dashboard_alerts = [watch.AT_RISK, watch.MISSED, watch.REJECTED]
    tasks = [
        Task(
            name="protocol",
            label=_("Enter a protocol filed by hand"),
            permission=ASSIGN,
            form=ProtocolsForm,
            intro=_(
                "STA is asked whose it is, its type, its state and when it arrived. "
                "STA does not know its reference period, so check that yourself."
            ),
            run=_enter,
        ),
        Task(
            name="waive",
            label=_("Waive"),
            permission=WAIVE,
            form=WhyForm,
            intro=_("Say why nothing is owed for this period. It then raises no alert."),
            applies=lambda row: not row.waiver and standing_of(row).state != State.ACCEPTED,
            run=_waive,
        ),
        Task(
            name="reinstate", label=_("Undo the waiver"), permission=WAIVE, applies=lambda r: r.waiver, run=_reinstate
        ),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        given = terms(request)
        page = {"title": gettext("Calendar"), "given": given, "states": MonthFilter.base_filters["state"].extra}
        try:
            month = month_of(given)
        except Refusal as refusal:
            return draw(request, "deadlines/calendar.html", status=400, error=say(refusal.why), **page)
        following = month_start(month.first, 1)
        return draw(
            request,
            "deadlines/calendar.html",
            month=month.first,
            previous=f"{month_start(month.first, -1):%Y-%m}",
            next=following <= horizon() and f"{following:%Y-%m}",
            weeks=_weeks(month),
            due=rows(month.due),
            others=rows(month.others[:ELSEWHERE]),
            more=max(0, len(month.others) - ELSEWHERE),
            strays=[(say(trouble.words), trouble.link) for _subject, trouble in watch.stray_troubles()],
            nothing_owed=not Deadline.objects.exists(),
            add=request.user.has_perm("deadlines.add_deadline") and url_of(Deadline, "add"),
            **page,
        )

    def dashboard_block(self, request: HttpRequest) -> Notice | None:
        urgent, now = watch.needing_attention(), timezone.now()
        if not urgent and not Deadline.objects.filter(ended_at=None).exists():
            return None
        ahead = Occurrence.objects.filter(due_at__range=(now, now + timedelta(days=7)))
        coming = [each for each in standings(ahead) if not each.needs_attention]
        card = {
            "rows": rows([*urgent, *coming][:ON_DASHBOARD]),
            "more": max(0, len(urgent) - ON_DASHBOARD),
            "calendar": url_of(Occurrence, "changelist"),
        }
        worst = next((each for each in TONES if each in map(tone, urgent)), "")
        return Notice(worst, [render_to_string("deadlines/dashboard.html", card)])

    def get_queryset(self, request: HttpRequest) -> QuerySet[Occurrence]:
        return Occurrence.objects.select_related("deadline__account")

    def badge(self, row: Occurrence) -> str:
        standing = standing_of(row)
        return badge(tone(standing), label(standing))

    def notice(self, row: Occurrence) -> Notice:
        standing = standing_of(row)
        return Notice(tone(standing), [say(standing.why)])

    def changing(self, row: Occurrence) -> bool:
        return not standing_of(row).settled

    def buttons(self, request: HttpRequest, row: Occurrence) -> list[Button]:
        may_send = may_view(request, OutboundFile) and request.user.has_perm("outbound.add_outboundfile")
        owed = urlencode(
            {"file_type": row.deadline.file_type, "account": row.deadline.account_id, "period": row.period}
        )
        send = [Button(gettext("Send files"), f"{url_of(OutboundFile, 'add')}?{owed}")] if may_send else []
        return send + super().buttons(request, row)

    def subject(self, row: Occurrence) -> str:
        return row.subject

    @admin.display(description=_("deadline"))
    def rule(self, row: Occurrence) -> str:
        return link(url_of(row.deadline), row.deadline)

    @admin.display(description=_("account"))
    def account(self, row: Occurrence) -> str:
        return row.deadline.account.name

    @admin.display(description=_("type"))
    def file_type(self, row: Occurrence) -> str:
        return row.deadline.file_type


def _weeks(month: Month) -> list[list[dict[str, Any]]]:
    calendar, today = Calendar.load(), timezone.localdate()
    return [
        [
            {
                "day": day,
                "outside": day.month != month.first.month,
                "today": day == today,
                "closed": not calendar.is_business(day),
                "holiday": calendar.holiday(day),
                "due": rows(each for each in month.due if timezone.localdate(each.occurrence.due_at) == day),
            }
            for day in week
        ]
        for week in Weeks(SUNDAY).monthdatescalendar(month.first.year, month.first.month)
    ]
