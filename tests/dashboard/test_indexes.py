"""SQLite drops a partial index without a word when a filter is respelled, and a page then reads every row."""

import pytest

from backoffice.filters import filtered
from inbound.filters import InboundFilter
from inbound.models import InboundFile
from outbound.filters import OutboundFilter
from outbound.models import OutboundFile
from staws.models import FileType

pytestmark = pytest.mark.once

OUTBOUND = OutboundFilter, OutboundFile.objects.order_by("-created_at", "-id")
INBOUND = InboundFilter, InboundFile.objects.order_by("-available_at", "-id")
TO_MEND = {"status": "failed", "dismissed": "no"}


@pytest.mark.parametrize(
    ("table", "terms", "index"),
    [
        (OUTBOUND, TO_MEND, "idx_outbound_files_status"),
        (OUTBOUND, TO_MEND | {"cause": "refused"}, "outbound_files_cause"),
        (OUTBOUND, TO_MEND | {"cause": "refused", "type": "ACOS010"}, "outbound_files_cause_type"),
        (OUTBOUND, {"dismissed": "yes"}, "outbound_files_dismissed"),
        (OUTBOUND, {"awaiting_approval": "yes"}, "outbound_files_to_approve"),
        (OUTBOUND, {"status": "paused", "type": "ACOS010"}, "outbound_files_status_type"),
        (INBOUND, {"status": "waiting", "dismissed": "no"}, "inbound_files_to_fetch"),
        (INBOUND, {"dismissed": "yes"}, "inbound_files_dismissed"),
        (INBOUND, {"failing": "yes"}, "inbound_files_failing"),
    ],
)
def test_a_list_reads_the_index_made_for_it(db, table, terms, index):
    filter_set, rows = table
    assert index in filtered(filter_set, terms, rows)[:51].explain().split()


def test_files_of_a_type_under_approval_are_sought_in_an_index_alone(db):
    FileType.objects.filter(name="ACOS010").update(needs_approval=True)
    test_a_list_reads_the_index_made_for_it(db, OUTBOUND, {"awaiting_approval": "yes"}, "outbound_files_approval")
