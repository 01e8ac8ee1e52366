import pytest

from backoffice.models import Alert
from backoffice.phrases import Refusal
from outbound.attach import attach
from outbound.models import FormerProtocol, OutboundFile
from outbound.requeue import REQUEUE
from outbound.statuses import Status
from staws.accounts import connect
from staws.models import Account
from tests.rig.files import act, reaches, sent, until
from tests.rig.site import USER, wait_until
from tests.rig.workers import Workers


def by_hand(sim, content, name="web.xml", user=USER, file_type="ACOS010"):
    return sim.file_by_hand(user, content, file_type=file_type, name=name)


def test_attaching_holds_the_record_while_sta_is_down_and_then_follows(live, queue):
    file, protocol = queue(content=b"report"), by_hand(live, b"report")
    live.options.outage = True
    attach(file_id=file.pk, protocol=f" {int(protocol):,} ".replace(",", "."), by="operator")
    assert "being checked" in act(REQUEUE, file)
    with Workers("upload", "follow"):
        wait_until(Account.objects.exclude(down_since=None).exists)
        live.options.outage = False
        assert reaches(file, Status.COMPLETED).protocol == protocol
    assert live.ledger()["requests"]["protocol"] == 0
    with pytest.raises(Refusal, match="holds protocol"):
        attach(file_id=queue().pk, protocol=protocol, by="operator")


def test_a_protocol_that_is_not_this_file_is_not_attached(live, queue):
    live.add_user("999990001.other", "password")
    wrong = {
        "differs": by_hand(live, b"other bytes"),
        "of type ACOS016": by_hand(live, b"report", file_type="ACOS016"),
        "não pertence": by_hand(live, b"report", user="999990001.other"),
        "does not show it": live.add_inbound("12345", b"report", file_type="ACOS010"),
    }
    files = {words: queue(content=b"report", allow_duplicate=True) for words in wrong}
    for words, file in files.items():
        attach(file_id=file.pk, protocol=wrong[words], by="operator")
    with Workers("upload", "follow"):
        for words, file in files.items():
            assert until(file, lambda file: not file.attached_protocol).status == Status.PAUSED
            assert words in Alert.objects.get(subject=file.pk).message
        attach(file_id=files["differs"].pk, protocol=wrong["differs"], by="operator", other_bytes=True)
        reaches(files["differs"], Status.COMPLETED)


def test_the_protocol_that_a_record_gave_up_is_still_watched(live, stranded, alerts):
    own, protocol = stranded.protocol, by_hand(live, b"stranded")
    attach(file_id=stranded.pk, protocol=protocol, by="operator")
    with Workers("upload", "follow"):
        assert reaches(stranded, Status.COMPLETED).protocol == protocol
        assert (FormerProtocol.objects.get().protocol, alerts()) == (own, [])
        connect(stranded.account).upload(own, [b"stranded"], size=stranded.file_size)
        assert wait_until(alerts) == ["file.surprise"]


@pytest.mark.parametrize("ordered", [True, False])
def test_files_that_waited_are_compared_with_what_was_sent_meanwhile(live, queue, policy, backdate, alerts, ordered):
    policy(ordered=ordered)
    namesake, plain, twin, last = queue("Março.xml"), queue(), queue(content=b"twin"), queue()
    backdate(namesake, plain, twin, last)
    protocol = by_hand(live, b"twin")
    by_hand(live, b"edited", name="MARCO.xml.zip")
    with Workers("upload"):
        reaches(plain, Status.UPLOADED)
        reaches(last, Status.UPLOADED)
        assert reaches(twin, Status.COMPLETED).protocol == protocol
        assert (reaches(namesake, Status.PAUSED).protocol, alerts()) == ("", ["file.by_hand"])
        assert live.ledger()["requests"]["query"] == 2  # the probe, and one check for the whole line
        act(REQUEUE, namesake)
        reaches(namesake, Status.UPLOADED)
    assert len(sent(live)) == 5


def test_a_namesake_that_has_a_protocol_gets_no_further_byte(live, stranded, backdate):
    backdate(stranded)
    by_hand(live, b"edited", name="stranded.xml")
    act(REQUEUE, stranded)
    with Workers("upload", "follow"):
        reaches(stranded, Status.PAUSED)
    assert len(sent(live)) == 1


def test_a_fresh_file_costs_no_check(live, queue):
    with Workers("upload"):
        reaches(queue(), Status.UPLOADED)
    assert live.ledger()["requests"]["query"] == 1  # the probe


def test_a_restored_database_sends_nothing_again(live, queue, backdate):
    files = [queue() for _ in range(3)]
    backup = list(OutboundFile.objects.all())
    with Workers("upload"):
        protocols = [reaches(file, Status.UPLOADED).protocol for file in files]
    for row in backup:
        row.save()
    backdate(*files)
    for number in range(150):  # so that the answer has a second page
        by_hand(live, b"%d" % number)
    with Workers("upload"):
        assert [reaches(file, Status.COMPLETED).protocol for file in files] == protocols
    assert live.ledger()["requests"]["protocol"] == 3
