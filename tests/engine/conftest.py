from datetime import timedelta

import pytest
from django.utils import timezone

from backoffice.models import Alert
from outbound import verdicts
from outbound.models import OutboundFile
from outbound.statuses import Status
from staws import budget, parts
from staws.file_types import find_type
from tests.rig.files import reaches
from tests.rig.workers import Workers


@pytest.fixture
def live(live, monkeypatch):
    """A file is asked about as soon as it is sent."""
    monkeypatch.setattr(verdicts, "FIRST_QUERY_SECONDS", 0)
    monkeypatch.setattr(budget, "pace", lambda purpose: 0.1)
    return live


@pytest.fixture
def small_parts(monkeypatch, configure):
    """Parts of 1 KiB, two at a time, so that a small file behaves as a large one does."""
    monkeypatch.setattr(parts, "MIN_PART", 1024)
    monkeypatch.setattr(parts, "MAX_PART", 1024)
    configure({"sta.max_transfers": 2})


@pytest.fixture
def stranded(live, queue, configure):
    """A file that has a protocol with no bytes, and whose retry is an hour away."""
    configure({"retry.first_delay_seconds": 3600})
    live.fail_next("upload", 503)
    file = queue("stranded.xml", b"stranded")
    with Workers("upload"):
        return reaches(file, Status.RETRYING)


@pytest.fixture
def policy(db):
    def apply(name="ACOS010", **columns):
        row = find_type(name)
        vars(row).update(columns)
        row.save()
        return row

    return apply


@pytest.fixture
def backdate():
    def apply(*files, column="created_at", minutes=11):
        rows = OutboundFile.objects.filter(pk__in=[file.pk for file in files])
        rows.update(**{column: timezone.now() - timedelta(minutes=minutes)})

    return apply


@pytest.fixture
def alerts(db):
    return lambda: list(Alert.objects.open().values_list("kind", flat=True))
