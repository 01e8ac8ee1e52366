"""Approval by a second person. The upload job checks it at each claim, so no other path gets round it."""

from django.db.models import Q

from backoffice.events import record
from backoffice.operations import Batch, Operation, Rule
from backoffice.phrases import phrase
from outbound.lines import AWAITING_APPROVAL, lock_lines_of, may_have_been_filed_by_hand
from outbound.models import OutboundFile
from outbound.moves import file_event


def _own_files(by: str) -> list[Rule]:
    # A command records the system user, and the API the owner of the token. The same name is the same person.
    person = by.partition(":")[2] or by
    theirs = Q(submitted_by__iexact=person) | Q(submitted_by__iendswith=f":{person}")
    return [(theirs, phrase("nobody approves their own file"))]


def _approve(batch: Batch[OutboundFile]) -> None:
    may_have_been_filed_by_hand({file.line_id for file in batch.rows})
    OutboundFile.objects.filter(pk__in=[file.pk for file in batch.rows]).update(approved_by=batch.by)
    record(*(file_event(f, "approved", phrase("Approved."), by=batch.by, reason=batch.reason) for f in batch.rows))
    for file in batch.rows:
        batch.outcome.did(str(file), phrase("approved"))


APPROVE = Operation(
    model=OutboundFile,
    name="approve",
    label=phrase("Approve"),
    permission="outbound.approve_outboundfile",
    skips=[(~AWAITING_APPROVAL, phrase("not awaiting approval"))],
    skips_for=_own_files,
    lock_first=lock_lines_of,
    apply=_approve,
)
