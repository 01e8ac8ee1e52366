import itertools

import pytest
from django.contrib.auth.models import Group, User
from django.db.models.functions import Now
from django.utils import timezone

from backoffice.models import Heartbeat
from inbound.models import InboundFile
from outbound.models import OutboundFile
from sta_connector.jobs import JOBS


@pytest.fixture
def viewer(db, client):
    user = User.objects.create(username="viewer", is_staff=True)
    user.groups.add(Group.objects.get(name="viewer"))
    client.force_login(user)
    return user


@pytest.fixture
def beating(db):
    """Every resident job has just shown life."""
    Heartbeat.objects.bulk_create(Heartbeat(node="node", job=job.name, beat_at=Now()) for job in JOBS if not job.daily)


@pytest.fixture
def files(db):
    """Rows in any state and of any age, which workers would take too long to make."""

    def make(count=1, status="completed", **columns):
        columns = {"file_name": "file.xml", "file_type": "ACOS010", "file_size": 10, "status": status} | columns
        return OutboundFile.objects.bulk_create(OutboundFile(**columns) for _ in range(count))

    return make


@pytest.fixture
def inbound(account):
    protocols = itertools.count(1)

    def make(**columns):
        columns = {"account": account, "file_type": "ACOS011", "available_at": timezone.now()} | columns
        return InboundFile.objects.create(protocol=str(next(protocols)), **columns)

    return make
