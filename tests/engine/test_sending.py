import os

from outbound.statuses import Cause, Status
from tests.rig.files import reaches
from tests.rig.workers import Workers


def test_files_come_back_with_stas_verdict(live, queue):
    content = os.urandom(5 * 1024 * 1024)
    large, rejected, flaky = queue("large.bin", content), queue("reject.xml"), queue("flaky.xml")
    with Workers():
        assert live.content(reaches(large, Status.COMPLETED).protocol) == content
        assert reaches(rejected, Status.FAILED).cause == Cause.REJECTED
        assert reaches(flaky, Status.COMPLETED).retry_count == 1
    assert live.ledger()["requests"]["protocol"] == 3


def test_a_real_cluster_sends_what_the_command_submits(site, sim):
    (site.folder / "balancete março.xml").write_text("<doc/>")
    cluster = site.start("qcluster")
    output = site.run("submit", "--type", "4010", "--wait", "balancete março.xml").stdout
    [file] = site.json("files")
    assert f"completed, protocol {file['protocol']}" in output
    assert sim.content(file["protocol"]) == b"<doc/>"
    cluster.terminate()
    assert cluster.wait(10) == 0
    assert {line.split()[1] for line in cluster.log.read_text().splitlines()[1:]} == {"INFO"}
