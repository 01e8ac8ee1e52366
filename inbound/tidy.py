"""Retention of inbound files. Their `processed_protocols` rows stay, so none is received again."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q, QuerySet

from backoffice import content
from backoffice.events import record
from backoffice.phrases import Phrase, phrase
from inbound.models import InboundFile, Status
from inbound.summary import file_event
from retries.attempts import forget, undelivered


def expired(cutoff: datetime) -> QuerySet[InboundFile]:
    old = InboundFile.objects.filter(created_at__lt=cutoff, updated_at__lt=cutoff)
    return old.filter(Q(status=Status.RECEIVED) | Q(dismissed=True)).exclude(undelivered())


def remove(files: Sequence[InboundFile], by: str) -> None:
    """The rows must be locked."""
    record(*(file_event(file, "inbound.pruned", _removed(file), by=by) for file in files))
    ids = [file.pk for file in files]
    forget(ids)
    InboundFile.objects.filter(pk__in=ids).delete()
    content.remove_on_commit([file.path for file in files])


def _removed(file: InboundFile) -> Phrase:
    return phrase(
        "Retention removed the inbound file {name}: protocol {protocol}, SHA-256 {checksum}.",
        name=file,
        protocol=file.protocol,
        checksum=file.checksum,
    )
