"""An operator says that an occurrence is not owed, and why."""

from django.db import transaction

from backoffice.events import event, record
from backoffice.phrases import Refusal, phrase
from deadlines.models import Occurrence
from deadlines.rules import required


@transaction.atomic
def waive(*, occurrence: Occurrence, by: str, reason: str) -> None:
    if not Occurrence.objects.filter(pk=occurrence.pk, waiver="").update(waiver=required(reason)):
        raise Refusal(phrase("It is waived already."))
    words = phrase("{what} was waived.", what=occurrence)
    record(event("deadline.waived", occurrence.subject, words, by=by, reason=reason))


@transaction.atomic
def reinstate(*, occurrence: Occurrence, by: str, reason: str = "") -> None:
    if not Occurrence.objects.filter(pk=occurrence.pk).exclude(waiver="").update(waiver="", met_at=None):
        raise Refusal(phrase("It is not waived."))
    words = phrase("{what} is owed again.", what=occurrence)
    record(event("deadline.reinstated", occurrence.subject, words, by=by, reason=reason))
