import os

from outbound.models import OutboundFile
from tests.rig.site import wait_until
from tests.rig.workers import Workers

MIB = 1024 * 1024


def test_progress_shows_before_any_part_has_ended(live, queue, configure):
    configure({"sta.max_transfers": 1})
    live.configure(bandwidth=4 * MIB)
    queue(content=os.urandom(16 * MIB))
    with Workers("upload"):
        file = wait_until(OutboundFile.objects.filter(bytes_in_flight__gt=0).first)
    assert (file.bytes_sent, 0 < file.progress < file.file_size) == (0, True)
