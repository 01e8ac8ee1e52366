import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backoffice.leases import from_now
from backoffice.run import Interrupted, Run
from outbound.statuses import Status
from staws import budget, slots
from staws.accounts import add_account
from staws.budget import Purpose
from staws.models import SlotShare, SpentQuery
from staws.parts import MAX_PART, cut, gaps, total
from staws.slots import Slots, fair_shares
from tests.rig.files import reaches, sent, until
from tests.rig.site import INSTITUTION, PASSWORD, wait_until
from tests.rig.workers import Workers


def test_slots_hold_across_nodes_and_accounts(live, queue, account, policy, configure):
    configure({"sta.max_transfers": 3})
    live.options.latency = 0.05
    live.add_user("123450002.other", PASSWORD)
    accounts = [account, add_account(name="other", user="123450002.other", password=PASSWORD, by="test")]
    policy(ordered=False)
    files = [queue(account=accounts[n % 2]) for n in range(30)]
    with Workers("upload"), Workers("upload"):
        wait_until(lambda: len(sent(live)) == len(files))
    assert 2 <= live.ledger()["peak_transfers"] <= 3
    assert not SlotShare.objects.exists()


def test_a_large_file_fills_the_slots_and_yields_to_a_waiter_on_another_node(live, queue, small_parts):
    live.options.latency = 0.1
    large = queue(content=os.urandom(300 * 1024))
    with Workers("upload"):
        until(large, lambda file: file.bytes_sent)
        with Workers("upload"):
            reaches(queue(file_type="ACOS016"), Status.UPLOADED)
        assert len(sent(live)) == 1
    assert live.ledger()["peak_transfers"] == 2


@pytest.mark.parametrize("answer", ["400", "503", "drop"])
def test_slots_that_others_took_cost_a_large_file_nothing(live, queue, small_parts, answer):
    live.configure(max_transfers=1, past_max_transfers=answer, latency=0.02)
    file = queue(content=(content := os.urandom(4 * 1024)))
    with Workers("upload"):
        reaches(file, Status.UPLOADED)
    assert live.ledger()["violations"]
    assert (live.content(file.protocol), file.retry_count) == (content, 0)


def test_a_slot_is_void_once_its_share_has_lapsed(account, monkeypatch):
    ours, later = Slots(Run(seconds=1), INSTITUTION), slots.time.monotonic() + 31
    with ours.hold("file", lambda: None) as check:
        check()
        monkeypatch.setattr(slots.time, "monotonic", lambda: later)
        with pytest.raises(Interrupted):
            check()
        with ours.hold("file", lambda: None) as check_another:
            check_another()
            with pytest.raises(Interrupted):
                check()


def test_each_purpose_keeps_a_share_of_a_sliding_window(account):
    spent = Counter(purpose for purpose in reversed(Purpose) for _ in range(80) if budget.spend(INSTITUTION, purpose))
    assert spent == {Purpose.RESUME: 75, Purpose.POLL: 10, Purpose.FOLLOW: 15}
    SpentQuery.objects.filter(purpose=Purpose.RESUME).update(at=from_now(-62))
    assert sum(budget.spend(INSTITUTION, Purpose.FOLLOW) for _ in range(80)) == 60 - 15


def test_the_query_budget_holds_across_nodes(live, queue, configure):
    configure({"sta.queries_per_minute": 10})
    live.options.verdict_seconds = 600
    for name in ("ACOS010", "ACOS016", "ASCR340"):
        queue(file_type=name)
    SpentQuery.objects.bulk_create(
        SpentQuery(institution_id=INSTITUTION, purpose=Purpose.FOLLOW, at=from_now(0)) for _ in range(5)
    )
    with Workers("upload", "follow", seconds=2.5) as one, Workers("follow", seconds=2.5) as another:
        one.wait()
        another.wait()
    assert live.ledger()["requests"]["query"] == 2  # the probe, and the last of the follower's six


@given(st.integers(1, 10), st.lists(st.integers(0, 10), max_size=12))
def test_slots_are_dealt_evenly_and_none_is_wasted(limit, wanted):
    shares = fair_shares(limit, wanted)
    assert sum(shares) == min(limit, sum(wanted))
    assert all(share == want or max(shares) - 1 <= share < want for share, want in zip(shares, wanted, strict=True))


@given(st.integers(1, 200), st.lists(st.builds(range, st.integers(0, 220), st.integers(0, 220))))
def test_gaps_are_exactly_what_is_missing(size, have):
    assert [n for gap in gaps(size, have) for n in gap] == sorted(set(range(size)).difference(*have))


@given(st.integers(1, 20 * 2**30), st.integers(1, 10))
def test_parts_cover_the_file_and_none_is_too_large(size, count):
    parts = cut([range(size)], count)
    assert (total(parts), gaps(size, parts)) == (size, [])
    assert max(map(len, parts)) <= MAX_PART


def test_slots_taken_while_a_share_is_being_given_up_still_count(account, monkeypatch):
    ours, lock = Slots(Run(seconds=1), INSTITUTION), budget.lock
    with ours.hold("earlier", lambda: None):
        pass
    ours._rebalance()
    with ExitStack() as late:

        def take_one_while_waiting(institution):
            late.enter_context(ours.hold("late", lambda: None))
            lock(institution)

        monkeypatch.setattr(budget, "lock", take_one_while_waiting)
        ours._rebalance()
        assert slots.held_by_institution() == {INSTITUTION: 1}


def test_a_small_file_goes_before_the_queued_parts_of_large_ones(live, configure):
    configure({"sta.max_transfers": 4})
    ours, order = Slots(Run(seconds=1), INSTITUTION), []

    def wait_for_one(name):
        with ours.hold(name, lambda: None):
            order.append(name)

    with ThreadPoolExecutor() as pool, ExitStack() as others:
        for _ in range(3):
            others.enter_context(ours.hold("large", lambda: None))
        with ours.hold("large", lambda: None):
            for count, name in enumerate(["large", "large", "small"], 1):
                pool.submit(wait_for_one, name)
                wait_until(lambda count=count: len(ours._waiters) == count)
        wait_until(lambda: len(order) == 3)
    assert order == ["small", "large", "large"]
