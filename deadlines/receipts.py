"""Retention removes completed files. The occurrence that they met must not then look missed."""

from collections.abc import Sequence
from operator import attrgetter

from backoffice.models import Event
from deadlines.models import Occurrence
from deadlines.standing import standings
from outbound.models import OutboundFile


def keep_receipts(events: Sequence[Event]) -> None:
    """A file's `pruned` event is recorded while its row is still there."""
    if ids := [each.subject for each in events if each.kind == "file.pruned"]:
        for standing in standings(Occurrence.objects.named_by(OutboundFile.objects.filter(pk__in=ids))):
            # The first says whether it was late, and the last ones which failures were made good.
            by_submission = sorted(standing.accepted, key=attrgetter("decided_at"))
            ends = dict.fromkeys([*standing.accepted[:1], *standing.accepted[-1:], *by_submission[-1:]])
            receipts = [
                {"at": each.at.isoformat(), "submitted": each.decided_at.isoformat(), "verdict": each.verdict}
                for each in ends
            ]
            Occurrence.objects.filter(pk=standing.occurrence.pk).update(receipts=receipts)
