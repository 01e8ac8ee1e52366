"""What deadlines add to the pages of outbound files: a suggested period, a way to change it, and a link."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from backoffice.admin.columns import Column
from backoffice.admin.pages import url_of
from backoffice.admin.tasks import Done, Task, WhyForm
from backoffice.wording import link
from deadlines.assign import reassign
from deadlines.models import Deadline, Occurrence
from deadlines.strays import suggest_period
from outbound.admin.files import OutboundFileAdmin
from outbound.admin.upload import period_suggesters
from outbound.models import OutboundFile

ASSIGN = "deadlines.assign_occurrence"


class PeriodForm(WhyForm):
    period = forms.CharField(label=_("Reference period"), help_text=_("Like 01/2027 or 31/01/2027."))
    field_order = ["period"]


def _reassign(file: OutboundFile, **fields: Any) -> Done:
    count = reassign(file=file, **fields)
    return Done(
        ngettext("%(count)s file was reassigned.", "%(count)s files were reassigned.", count) % {"count": count}
    )


REASSIGN = Task[OutboundFile](
    name="reassign",
    label=_("Reassign to a period"),
    permission=ASSIGN,
    form=PeriodForm,
    intro=_("The other parts of its filing, its original and its corrections go with it. Nothing is sent to STA."),
    initial=lambda file: {"period": file.period},
    applies=lambda file: file.period or Deadline.objects.filter(file_type=file.file_type).exists(),
    run=_reassign,
)


def _counts_for(file: OutboundFile) -> str:
    occurrence = Occurrence.objects.named_by(OutboundFile.objects.filter(pk=file.pk)).order_by("pk").last()
    return link(url_of(occurrence), occurrence) if occurrence else ""


OutboundFileAdmin.extend(tasks=[REASSIGN], facts=[Column("deadline", _("Deadline"), _counts_for)])
period_suggesters.append(suggest_period)
