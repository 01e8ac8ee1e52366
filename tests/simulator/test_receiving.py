import hashlib

import pytest


@pytest.mark.parametrize("reading", ["after_result", "after_query"])
def test_following_the_cursor_finds_every_file(sim, bank, reading):
    sim.options.next_query = reading
    protocols = sim.generate_inbound("12345", count=2500, size=10, per_timestamp=7)
    pages, cursor = [], "2020-01-01T00:00:00.000"
    for _ in range(4):
        page, cursor = bank.available(cursor)
        pages.append(page)
    # A page that ends inside a millisecond repeats that millisecond on the next.
    assert [len(page) for page in pages] == [1000, 1000, 512, 0]
    assert {protocol for page in pages for protocol in page} == set(protocols)
    late = sim.add_inbound("12345", b"late")
    assert bank.available(cursor)[0] == [late]


def test_the_list_goes_by_institution_time_and_system(sim, bank):
    later = sim.add_inbound("12345", b"a", available_at="2026-03-01T10:00:00.500", system="JUD")
    earlier = sim.add_inbound("12345", b"b", available_at="2026-03-01T12:00:00+00:00")
    sim.add_inbound("12345", b"c", available_at="2999-01-01T00:00:00")
    sim.add_inbound("99999", b"d")
    assert bank.available() == ([earlier, later], "2026-03-01T10:00:00.501")
    assert bank.available(sistemas="JUD;SCR")[0] == [later]
    assert bank.get("/arquivos/disponiveis", dataHoraInicio="2026-03-01T10:00:00").status_code == 400


def test_a_file_is_received_once_all_its_parts_are(sim, bank):
    protocol = sim.generate_inbound("12345", size=700_000)[0]
    first = bank.download(protocol, {"Range": "bytes=0-99999"})
    assert (first.status_code, first.headers["Content-Range"]) == (206, "bytes 0-99999/700000")
    assert bank.entry(protocol)["situation"] == "A_REC"
    rest = bank.download(protocol, {"Range": "bytes=100000-699999", "If-Match": first.headers["ETag"]})
    assert first.headers["X-Content-Hash"] == f"SHA-256 {hashlib.sha256(first.content + rest.content).hexdigest()}"
    assert {"situation": "REC", "state": 75, "downloads": 2}.items() <= bank.entry(protocol).items()
    assert bank.submit("PUT", "/arquivos/situacao", Protocolos=protocol, Situacao="A_REC").status_code == 204
    assert bank.entry(protocol)["situation"] == "A_REC"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Range": "bytes=0-"}, 400),
        ({"Range": "bytes=0-4"}, 416),
        ({"Range": "bytes=0-0,2-3"}, 501),
        ({"If-Match": '"other"'}, 412),
        ({"If-Unmodified-Since": "Sat, 01 Jan 2000 00:00:00 GMT"}, 412),
        ({"Content-Type": "application/xml"}, 400),
    ],
)
def test_a_bad_download_is_refused(sim, bank, headers, status):
    assert bank.download(sim.add_inbound("12345", b"text"), headers).status_code == status


def test_only_its_institution_gets_a_file_and_only_until_it_is_withdrawn(sim, bank, other_bank, tmp_path):
    (path := tmp_path / "order").write_bytes(b"order")
    protocol = sim.add_inbound("12345", path)
    path.unlink()
    assert other_bank.download(protocol).status_code == 400
    assert bank.download(protocol).content == b"order"
    sim.withdraw(protocol)
    assert bank.download(protocol).status_code == 410
