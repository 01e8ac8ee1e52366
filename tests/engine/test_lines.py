import pytest

from outbound.approve import APPROVE
from outbound.dispatch import Dispatcher
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.requeue import REQUEUE
from outbound.statuses import Status
from outbound.stop import PAUSE
from outbound.submit import Submission, submit
from staws.accounts import add_account, pause, resume
from tests.rig.files import act, reaches, sent, trail
from tests.rig.site import PASSWORD
from tests.rig.workers import Workers


def names(sim):
    return [each["name"] for each in sent(sim)]


def test_a_line_keeps_its_order_across_nodes_accounts_and_retries(live, queue, account):
    live.add_user("123450002.other", PASSWORD)
    accounts = [account, add_account(name="other", user="123450002.other", password=PASSWORD, by="test")]
    files = [queue(f"{'flaky' if n == 3 else 'file'}{n}", account=accounts[n % 2]) for n in range(12)]
    with Workers("upload", "deliver"), Workers("upload"):
        reaches(files[-1], Status.UPLOADED)
    assert names(live) == [file.file_name for file in files]
    assert live.ledger()["peak_transfers"] == 1


def test_a_retrying_file_holds_its_line_and_no_other(live, stranded, queue):
    behind, elsewhere = queue(), queue(file_type="ACOS016")
    with Workers("upload"):
        reaches(elsewhere, Status.UPLOADED)
        assert trail(behind) == ["submitted"]
        act(REQUEUE, stranded)
        reaches(behind, Status.UPLOADED)
    assert names(live)[1:] == ["stranded.xml", "file.xml"]


def test_a_stopped_file_rejoins_at_the_tail(live, queue):
    first, _ = queue("first"), queue("second")
    act(PAUSE, first)
    act(REQUEUE, first)
    with Workers("upload"):
        reaches(first, Status.UPLOADED)
    assert names(live) == ["second", "first"]


@pytest.mark.parametrize("ordered", [True, False])
def test_no_file_goes_without_a_second_persons_approval(live, queue, policy, ordered):
    earlier = queue()
    policy(ordered=ordered, needs_approval=True)
    later = queue()
    with Workers("upload"):
        reaches(queue(file_type="ACOS016"), Status.UPLOADED)
        assert trail(earlier) == ["submitted"]
        assert "nobody approves their own" in act(APPROVE, earlier, by="api:Submitter")
        act(APPROVE, earlier, by="approver")
        policy(needs_approval=False)
        reaches(earlier, Status.UPLOADED)
        reaches(queue(file_type="ACOS016"), Status.UPLOADED)
        assert trail(later) == ["submitted"]


def test_a_paused_type_or_account_waits_until_it_is_resumed(live, queue, policy, account):
    pause(target=policy(), by="operator", reason="under review")
    held, free = queue(), queue(file_type="ACOS016")
    with Workers("upload"):
        reaches(free, Status.UPLOADED)
    pause(target=account, by="operator", reason="under review")
    resume(target=policy(), by="operator")
    requests = live.ledger()["requests"]
    with Workers("upload", "follow", seconds=0.3) as workers:
        workers.wait()
    assert (live.ledger()["requests"], trail(held)) == (requests, ["submitted"])
    resume(target=account, by="operator")
    with Workers("upload"):
        reaches(held, Status.UPLOADED)


@pytest.fixture(params=[True, False], ids=["ordered", "free"])
def filing(account, policy, request):
    policy(ordered=request.param)
    sources = [Source(f"part{n}", [b"part %d" % n]) for n in (10, 2, 1)]
    terms = Submission(account=account, file_type="ACOS010", by="submitter", together=True)
    return [receipt.file for receipt in submit(sources, terms)]


def test_a_stopped_part_holds_back_the_rest_and_they_return_with_it(live, filing, queue):
    act(PAUSE, filing[0])
    with Workers("upload"):
        reaches(queue("unrelated"), Status.UPLOADED)
        assert all(reaches(part, Status.PAUSED).held_back for part in filing[1:])
        act(REQUEUE, filing[0])
        reaches(filing[-1], Status.UPLOADED)
    assert names(live) == ["unrelated", "part1", "part2", "part10"]


def test_a_part_requeued_before_any_worker_looked_still_goes_first(live, filing):
    act(PAUSE, filing[0])
    act(REQUEUE, filing[0])
    with Workers("upload"):
        reaches(filing[-1], Status.UPLOADED)
    assert names(live) == ["part1", "part2", "part10"]


def test_lines_in_any_order_leave_room_for_an_idle_one(account, queue, policy, claims):
    for name in ("ACOS010", "ACOS016", "ASCR340"):
        policy(name, ordered=False)
        for _ in range(20):
            queue(file_type=name)
    dispatcher = Dispatcher(claims)
    dispatcher.start_due()
    dispatcher.start_due()
    newcomer = queue(file_type="ALIM261")
    dispatcher.start_due()
    going = OutboundFile.objects.filter(status=Status.UPLOADING)
    assert newcomer in going and going.values("line").distinct().count() == 4
