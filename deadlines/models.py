from datetime import date
from functools import reduce
from operator import or_
from typing import Self

from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from outbound.models import OutboundFile
from staws.models import Account


class Schedule(models.TextChoices):
    DAILY = "daily", _("Each business day")
    DAY = "day", _("Day N of the month")
    BUSINESS_DAY = "business_day", _("Nth business day of the month")
    LAST_BUSINESS_DAY = "last_business_day", _("Last business day of the month")


class Shift(models.TextChoices):
    EARLIER = "earlier", _("Moves to the business day before")
    LATER = "later", _("Moves to the business day after")
    STAYS = "stays", _("Stays on that day")


class Deadline(models.Model):
    """What an institution owes, and the rule that says when."""

    name = models.CharField(_("name"), max_length=80)
    account = models.ForeignKey(Account, models.PROTECT, verbose_name=_("account"))
    file_type = models.CharField(_("type"), max_length=20)
    schedule = models.CharField(_("rule"), max_length=20, choices=Schedule)
    number = models.PositiveSmallIntegerField(null=True)
    shift = models.CharField(_("on a weekend or holiday"), max_length=10, choices=Shift, blank=True)
    months = models.JSONField(default=list)  # in which it falls due, before any shift; empty is all
    lag = models.PositiveSmallIntegerField()  # in business days for a daily rule, and else in months
    time = models.TimeField()
    warn_hours = models.PositiveSmallIntegerField(_("hours of warning"))
    by_submission = models.BooleanField(_("goes by submission date"), default=False)
    starts_on = models.DateField()
    created_at = models.DateTimeField(_("added"), default=timezone.now)
    ended_at = models.DateTimeField(_("ended"), null=True)
    planned_until = models.DateField()  # its occurrences exist up to this due date

    class Meta:
        db_table = "deadlines"
        verbose_name = _("deadline")
        verbose_name_plural = _("deadlines")
        default_permissions = ["view", "add", "change"]

    def __str__(self) -> str:
        return self.name

    @property
    def daily(self) -> bool:
        return self.schedule == Schedule.DAILY

    @property
    def subject(self) -> str:
        return f"deadline:{self.pk}"

    def files(self) -> QuerySet[OutboundFile]:
        """It is the institution that owes a filing, so any of its accounts may send it."""
        # Written as a sum so that the planner takes an index on the type, not the account's.
        files = OutboundFile.objects.alias(sender=models.F("account_id") + 0)
        accounts = Account.objects.filter(institution=self.account.institution_id)
        return files.filter(file_type=self.file_type, sender__in=accounts.values("pk"))


class OccurrenceQuerySet(models.QuerySet["Occurrence"]):
    def named_by(self, files: QuerySet[OutboundFile]) -> Self:
        """Those that these files count for."""
        periods: dict[tuple[str | None, str], list[str]] = {}
        named = files.exclude(period="").values_list("account__institution", "file_type", "period").distinct()
        for institution, file_type, period in named:
            periods.setdefault((institution, file_type), []).append(period)
        each = (
            Q(deadline__account__institution=institution, deadline__file_type=file_type, period__in=names)
            for (institution, file_type), names in periods.items()
        )
        return self.filter(reduce(or_, each, Q(pk__in=[])))


class Occurrence(models.Model):
    """One period's filing. Its date is stored, so that no later change of a rule or a holiday rewrites the past.

    Its state is not stored: `deadlines.standing` works it out from the files.
    """

    deadline = models.ForeignKey(Deadline, models.PROTECT, related_name="occurrences", db_index=False)
    period = models.CharField(_("reference period"), max_length=10)
    due_at = models.DateTimeField(_("due"), db_index=True)
    warn_at = models.DateTimeField(_("warning from"))
    waiver = models.TextField(_("reason for the waiver"), blank=True)
    receipts = models.JSONField(default=list)  # what met it, once retention has removed the files
    met_at = models.DateTimeField(null=True)  # when it was last seen met; it only spares `watch` from looking again

    objects = OccurrenceQuerySet.as_manager()

    class Meta:
        db_table = "deadline_occurrences"
        verbose_name = _("occurrence")
        verbose_name_plural = _("calendar")
        default_permissions = ["view"]
        permissions = [
            ("waive_occurrence", "Can waive an occurrence"),
            ("assign_occurrence", "Can say which period a file or a protocol is for"),
        ]
        constraints = [models.UniqueConstraint(fields=["deadline", "period"], name="deadline_occurrences_one_each")]

    def __str__(self) -> str:
        return f"{self.deadline}, {self.period}"

    @property
    def subject(self) -> str:
        return f"occurrence:{self.pk}"

    @property
    def period_start(self) -> date:
        return date.fromisoformat(f"{self.period}-01"[:10])


class SpecialDay(models.Model):
    """A day on which an operator departs from the national banking calendar."""

    day = models.DateField(_("day"), unique=True)
    business = models.BooleanField(_("business day"))
    reason = models.TextField(_("reason"))

    class Meta:
        db_table = "special_days"
        verbose_name = _("holiday")
        verbose_name_plural = _("holidays")
        default_permissions = ["view", "change"]

    def __str__(self) -> str:
        return f"{self.day:%d/%m/%Y}"
