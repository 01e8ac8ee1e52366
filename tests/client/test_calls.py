import hashlib
from datetime import UTC, datetime, timedelta

import pytest

from staws.client import Party, Position
from tests.rig.site import INSTITUTION, USER

CONTENT = b"0123456789"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


def hours(count):
    return datetime.now(UTC) + timedelta(hours=count)


def fetched(sta, protocol, **options):
    with sta.download(protocol, **options) as download:
        return b"".join(download.chunks), download


@pytest.mark.parametrize(
    "switches",
    [{}, {"encoding": "ISO-8859-1"}, {"reverse_elements": True}, {"history_repeats": "Historico"}],
    ids=str,
)
def test_a_sent_file_is_described_as_it_was_declared(sim, sta, send, switches):
    sim.configure(**switches)
    protocol = send(file_type="4010", name="março & <abril>.xml", note="ação ]]> 1")
    [file] = sta.files([protocol])
    assert sim.content(protocol) == CONTENT
    assert (file.protocol, file.file_type, file.document_code) == (protocol, "ACOS010", "4010")
    assert (file.name, file.note, file.size, file.sha256) == ("março & <abril>.xml", "ação ]]> 1", 10, SHA256)
    assert [state.code for state in file.history] == [1, 5, 10, 15, 20, 25, 30, 35]
    assert (file.state.code, file.transmitted.code, file.sender.unit) == (35, 10, INSTITUTION)
    assert abs(file.transmitted.at - hours(0)) < timedelta(minutes=1)


def test_recipients_reach_sta(sim, sta, send):
    protocol = send(recipients=[Party("54321", "0002", "desk"), Party("11111")])
    assert len(sim.ledger()["protocols"][0]["recipients"]) == 2
    party = sta.files([protocol])[0].recipient
    assert (party.unit, party.branch, party.operator) == ("54321", "0002", "desk")


def test_a_verdict_in_the_history_wins_over_a_lagging_state(sim, sta, send):
    sim.configure(state_lag_seconds=600, skip_states=True)
    [file] = sta.files([send()])
    assert (file.current.code, file.state.code) == (20, 35)


def test_a_rejection_has_a_reason_and_a_response(sta, send):
    protocol = send(name="reject.xml")
    [file] = sta.files([protocol])
    [response] = sta.files([protocol], include="RESP")
    assert (file.state.code, file.responses, response.origin) == (65, (response.protocol,), protocol)
    assert file.state.detail
    assert len(sta.files([protocol], detail="RES", include="PROT_RESP")) == 2


@pytest.mark.parametrize("state", [55, 45])
def test_a_file_with_a_wrong_hash_still_counts_as_transmitted(sim, sta, send, state):
    sim.configure(wrong_hash_state=state)
    [file] = sta.files([send(sha256="0" * 64)])
    assert (file.state.code, file.transmitted.code) == (state, 10)


def test_an_expired_protocol_was_never_transmitted(sim, sta, announce):
    protocol = announce()
    sim.advance(49 * 3600)
    [file] = sta.files([protocol])
    assert (file.state.code, file.transmitted) == (45, None)


@pytest.mark.parametrize(("empty", "full"), [("blank", "listed"), ("absent", "blank"), ("blank", "absent")])
def test_the_position_follows_the_parts(sim, sta, announce, empty, full):
    sim.configure(empty_ranges=empty, full_ranges=full)
    protocol = announce()
    assert sta.position(protocol) == Position((), finished=False)
    sta.upload(protocol, [b"67", b"89"], size=10, part=range(6, 10))
    sta.upload(protocol, [b"0"], size=10, part=range(1))
    assert sta.position(protocol) == Position((range(1), range(6, 10)), finished=False)
    sta.upload(protocol, [b"12345"], size=10, part=range(1, 6))
    assert sta.position(protocol).finished
    assert sim.content(protocol) == CONTENT


def test_search_narrows_and_orders(sta, send):
    assert sta.search() == []
    first, second, other = send(), send(), send(file_type="ALIM261", name="noverdict.xml")

    def found(**terms):
        return [file.protocol for file in sta.search(**{"order": "PROT_ASC", **terms})]

    assert found(file_type="ACOS010", branch="0001") == [first, second]
    assert found(state=97) == found(systems=["LIM", "SCR"]) == found(order="PROT_DESC", limit=1) == [other]
    assert (
        len(found(created_from=hours(-1), created_until=hours(1), changed_from=hours(-1), changed_until=hours(1))) == 3
    )
    assert found(created_from=hours(1)) == found(changed_from=hours(1)) == []


@pytest.mark.parametrize("next_query", ["after_result", "after_query"])
def test_available_files_come_in_pages(sim, sta, next_query):
    sim.configure(page_size=3, next_query=next_query)
    offered = sim.generate_inbound(INSTITUTION, count=5, size=7, available_at=hours(-1), per_timestamp=1)
    first = sta.available(hours(-2))
    second = sta.available(first.next_since)
    assert (first.more, second.more) == (True, False)
    assert [(f.protocol, f.size, f.system) for f in first.files + second.files] == [(p, 7, "MES") for p in offered]
    assert sta.available(second.next_since).files == ()
    assert sta.available(hours(-2), systems=["SCR"]).files == sta.available(hours(-2), file_type="ACCS002").files == ()


@pytest.mark.parametrize("content_range", [True, False])
def test_a_download_comes_whole_or_in_part(sim, sta, content_range):
    sim.configure(content_range=content_range)
    protocol = sim.add_inbound(INSTITUTION, CONTENT)
    content, whole = fetched(sta, protocol)
    assert (content, whole.sha256, whole.partial) == (CONTENT, SHA256, False)
    content, part = fetched(sta, protocol, part=range(2, 5), etag=whole.etag)
    assert (content, part.sha256, part.partial) == (b"234", SHA256, True)


def test_an_ignored_range_says_so(sim, sta):
    sim.fail_next("download", "ignore_range")
    content, download = fetched(sta, sim.add_inbound(INSTITUTION, CONTENT), part=range(2, 5))
    assert (content, download.partial) == (CONTENT, False)


def test_a_download_that_looks_like_an_error_is_still_content(sim, sta):
    page = b"<Resultado><Erro><Codigo>400</Codigo></Erro></Resultado>"
    assert fetched(sta, sim.add_inbound(INSTITUTION, page))[0] == page


@pytest.mark.parametrize(("fault", "status"), [("cut", 0), (404, 404), (410, 410), (412, 412), (416, 416), (200, 200)])
def test_a_download_that_goes_wrong_is_an_error(sim, sta, error_of, fault, status):
    sim.fail_next("download", fault)
    assert error_of(fetched, sta, sim.add_inbound(INSTITUTION, CONTENT)).status == status


def test_files_are_marked_read_and_unread(sim, sta):
    protocols = sim.generate_inbound(INSTITUTION, count=2)
    sta.mark(protocols, received=True)
    sta.mark(protocols[:1], received=False)
    assert [file.protocol for file in sta.search(situation="REC")] == protocols[1:]


def test_a_password_is_changed_and_lasts_afresh(sim, sta, connect):
    sim.advance(30 * 86400)
    assert sta.password_days_left() in {59, 60}
    sta.change_password("Nova<&>senha:1")
    assert sim.password_of(USER) == "Nova<&>senha:1"
    assert connect(sim.url, password="Nova<&>senha:1").password_days_left() in {89, 90}
