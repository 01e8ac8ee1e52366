import pytest
from django.utils import timezone

from outbound.models import FormerProtocol, OutboundFile
from outbound.statuses import Cause
from tests.rig.console import failed


def test_content_is_a_duplicate_while_a_former_protocol_is_open(queue):
    file = failed(queue(content=b"same"))
    FormerProtocol.objects.create(protocol="7", file=file, follow_at=timezone.now())
    with pytest.raises(AssertionError, match="submitted before"):
        queue(content=b"same")
    FormerProtocol.objects.update(follow_at=None)
    assert queue(content=b"same").pk != file.pk


def test_requeue_says_when_a_file_would_be_transmitted_again(queue, command):
    file = failed(queue(), Cause.INCONSISTENT, protocol="7", transmitted_at=timezone.now())
    assert "would be transmitted again" in command("requeue", file.pk)
    assert (OutboundFile.objects.get().protocol, FormerProtocol.objects.get().pk) == ("", "7")
