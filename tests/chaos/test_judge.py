"""Each of the judge's counts can be other than zero."""

import copy

import pytest

from outbound.statuses import Status
from tests.chaos.judge import judge_sending
from tests.rig.files import reaches
from tests.rig.workers import Workers

FORGERIES = {
    "lost": {"finished_at": None},
    "out of order": {"finished_order": 99},
    "untrue statuses": {"state": 65},
    "with bytes that nobody submitted": {"received_sha256": "0" * 64},
}


@pytest.mark.once
def test_the_judge_notices_each_broken_promise(live, queue):
    files = [queue(), queue()]
    with Workers("upload", "follow"):
        acknowledged = {file.pk: reaches(file, Status.COMPLETED).checksum for file in files}
    ledger = live.ledger()
    assert not any(judge_sending(ledger, acknowledged, set()).values())
    for promise, changes in FORGERIES.items():
        forged = copy.deepcopy(ledger)
        forged["protocols"][0] |= changes
        assert judge_sending(forged, acknowledged, set())[promise]
