"""Runs, leases and real clusters."""

import os
import signal

import pytest

from backoffice.chores import Chore, keep_house
from backoffice.jobs import Job, Node
from backoffice.run import Run
from config_overrides.models import ConfigOverride
from outbound.models import OutboundFile
from outbound.statuses import Status
from staws.models import SlotShare
from tests.rig.files import reaches, sent, trail, until
from tests.rig.site import group_of, wait_until
from tests.rig.workers import Workers


def test_a_run_hands_over_at_its_time_budget_at_no_cost(live, queue, small_parts):
    live.options.latency = 0.1
    file = queue(content=(content := os.urandom(100 * 1024)))
    with Workers("upload", seconds=1.5) as workers:
        workers.wait()
    assert 0 < reaches(file, Status.PENDING).bytes_sent < len(content)
    live.options.latency = 0
    with Workers("upload"):
        assert reaches(file, Status.UPLOADED).retry_count == 0
    assert [each["bytes_received"] for each in live.ledger()["protocols"]] == [len(content)]


def test_a_lease_is_renewed_while_the_work_lives(live, queue, configure):
    configure({"worker.lease_seconds": 2})
    live.options.stall_seconds = 3.2
    live.fail_next("upload", "stall")
    with Workers("upload"):
        assert trail(reaches(queue(), Status.UPLOADED)) == ["submitted", "uploading", "protocol", "uploaded"]


def test_a_worker_whose_lease_was_taken_stops_and_writes_nothing(live, queue, small_parts):
    live.options.latency = 0.1
    file = queue(content=os.urandom(100 * 1024))
    with Workers("upload"):
        until(file, lambda file: file.bytes_sent)
        OutboundFile.objects.update(lease_token="another")
        before = OutboundFile.objects.values().get()
        wait_until(lambda: not SlotShare.objects.exists())
    assert OutboundFile.objects.values().get() == before
    assert not sent(live)


def test_a_changed_setting_reaches_a_running_worker(live, queue, small_parts):
    live.options.latency = 0.1
    file = queue(content=os.urandom(600 * 1024))
    with Workers("upload"):
        until(file, lambda file: file.bytes_sent)
        # As another process would: this one's cache is not told.
        ConfigOverride.objects.filter(key="sta.max_transfers").update(value="5")
        wait_until(lambda: live.ledger()["peak_transfers"] == 5, seconds=5)


def test_a_chore_is_done_by_one_node_in_each_turn(transactional_db):
    done = []
    for _ in range(2):
        keep_house([Chore("count", 60, lambda: done.append(1))], run := Run(seconds=0.1))
        run.loop()
    assert done == [1]


def test_a_nodes_second_run_of_a_job_gets_no_turn(tmp_path):
    node, job = Node("node", tmp_path, []), Job("upload", print)
    with node.turn(job) as first, node.turn(job) as second:
        assert (first, second) == (True, False)
    with node.turn(job) as later:
        assert later


@pytest.mark.once
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["SIGTERM", "SIGKILL"])
def test_a_signalled_cluster_hands_its_upload_back_and_leaves_no_process(site, sim, number):
    sim.options.bandwidth = 2 * 1024 * 1024
    (site.folder / "large.bin").write_bytes(bytes(48 * 1024 * 1024))
    cluster = site.start("qcluster", STA_MAX_TRANSFERS="1")
    site.run("submit", "--type", "4010", "large.bin")
    wait_until(lambda: sim.ledger()["requests"]["upload"])
    cluster.send_signal(number)
    cluster.wait(10)
    wait_until(lambda: not group_of(cluster), seconds=10)
    [file] = site.json("files")
    assert (file["status"], file["retry_count"]) == ("pending", 0)
