import pytest
import requests


def test_a_lost_reply_was_acted_on(sim, bank):
    protocol = bank.open()
    sim.fail_next("upload", "lose_reply")
    with pytest.raises(requests.ConnectionError):
        bank.put(protocol)
    assert bank.entry(protocol)["state"] == 35


@pytest.mark.parametrize(("keep", "ranges"), [(False, ""), (True, "0-4")])
def test_the_start_of_a_cut_part_is_kept_or_not(sim, bank, keep, ranges):
    sim.options.keep_cut_part = keep
    protocol = bank.open()
    sim.fail_next("any", "cut")
    with pytest.raises(requests.ConnectionError):
        bank.put(protocol)
    assert bank.position(protocol)[0] == ranges


def test_a_cut_download_is_not_received(sim, bank):
    protocol = sim.add_inbound("12345", b"0123456789")
    sim.fail_next("download", "cut")
    with pytest.raises(requests.exceptions.ChunkedEncodingError, match="5 bytes read"):
        bank.download(protocol)
    assert bank.entry(protocol)["situation"] == "A_REC"


def test_a_script_skips_then_repeats_without_acting(sim, bank):
    sim.fail_next("protocol", 502, times=2, skip=1)
    assert [bank.post().status_code for _ in range(4)] == [201, 502, 502, 201]
    sim.fail_next("protocol", "html")
    assert bank.post().text.startswith("<html>")
    assert len(sim.ledger()["protocols"]) == 2


def test_a_stall_carries_on_only_if_the_client_waits(sim, bank):
    protocol = bank.open()
    sim.options.stall = 1
    with pytest.raises(requests.Timeout):
        bank.put(protocol, timeout=0.05)
    assert bank.entry(protocol)["finished_order"] is None
    sim.options.stall_seconds = 0.01
    assert bank.put(protocol).status_code == 200
    assert bank.position(protocol)[0] == "0-9"


def test_a_range_can_be_ignored(sim, bank):
    sim.options.ignore_range = 1
    response = bank.download(sim.add_inbound("12345", b"whole"), {"Range": "bytes=0-1"})
    assert (response.status_code, response.content) == (200, b"whole")


def test_the_same_seed_gives_the_same_faults(sim, bank):
    def statuses(seed):
        sim.configure(seed=seed, error=0.5)
        return [bank.get("/senha/vencimento").status_code for _ in range(12)]

    first, other, again = statuses(1), statuses(2), statuses(1)
    assert first == again != other


def test_a_slow_link_delivers_the_same_bytes(sim, bank):
    sim.options.bandwidth = 20_000
    content = bytes(range(250)) * 5
    assert sim.content(bank.send(content)) == content
    assert bank.download(sim.add_inbound("12345", content)).content == content


@pytest.mark.parametrize("change", [{"lose_replies": 1}, {"cut": 2}, {"respond": "some"}, {"stuck_types": "ACOS010"}])
def test_a_mistaken_option_is_refused(sim, change):
    [(name, value)] = change.items()
    with pytest.raises(ValueError, match=name):
        setattr(sim.options, name, value)
