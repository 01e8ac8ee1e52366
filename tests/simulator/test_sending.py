import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest


def test_a_file_walks_the_states_to_acceptance(sim, bank):
    sim.options.verdict_seconds = 100
    protocol = bank.send(IdentificadorDocumento="4010", NomeArquivo="março &amp; abril.xml")
    sim.advance(45)
    assert bank.describe(protocol).findtext("EstadoAtual/Codigo") == "20"
    sim.advance(55)
    file = bank.describe(protocol)
    assert [int(each.text) for each in file.findall("Historico/Estado/Codigo")] == [1, 5, 10, 15, 20, 25, 30, 35]
    assert (file.findtext("TipoArquivo"), file.findtext("NomeArquivoOrigem")) == ("ACOS010", "março & abril.xml")
    assert sim.content(protocol) == b"0123456789"


def test_times_are_brasilia_time_with_no_offset(bank):
    shown = datetime.fromisoformat(bank.describe(bank.open()).findtext("EstadoAtual/DataHora"))
    assert abs(datetime.now(UTC).replace(tzinfo=None) - timedelta(hours=3) - shown) < timedelta(minutes=1)


def test_parts_leave_gaps_until_the_last_one(bank):
    first, second = bank.open(), bank.open()
    assert bank.position(first) == ("", "Transmissão não iniciada")
    bank.put(first, b"5678", "5-8/10")
    bank.put(first, b"0123", "0-3/10")
    assert bank.position(first) == ("0-3;5-8", "Transmissão pendente")
    bank.put(second)
    bank.put(first, b"456789", "4-9/10")
    assert bank.position(first) == ("0-9", "Transmissão finalizada")
    assert {"state": 35, "bytes_received": 14, "finished_order": 2}.items() <= bank.entry(first).items()


def test_a_large_file_arrives_in_parallel_parts(sim, bank, connect):
    part, content = 2**20, random.Random(1).randbytes(6 * 2**20)
    protocol = bank.open(content)

    def put(start):
        span = f"{start}-{start + part - 1}/{len(content)}"
        return connect(sim).put(protocol, content[start : start + part], span).status_code

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(put, range(0, len(content), part))) == {200}
    bank.wait_for(protocol, state=35)
    assert sim.content(protocol) == content


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"Hash": "abc"}, 400),
        ({"Tamanho": 0}, 400),
        ({"Tamanho": 101}, 400),
        ({"NomeArquivo": None}, 400),
        ({"NomeArquivo": "a & b"}, 400),
        ({"Extra": "x"}, 400),
        ({"Destinatarios": "<Destinatario/>"}, 400),
        ({"IdentificadorDocumento": "acos010"}, 400),
        ({"IdentificadorDocumento": "AXXX001"}, 400),
        ({"IdentificadorDocumento": "4016"}, 403),
    ],
)
def test_a_bad_request_makes_no_protocol(sim, bank, fields, status):
    sim.configure(max_file_size=100, unknown_types=["AXXX001"], refused_types=["ACOS016"])
    response = bank.post(**fields)
    assert response.status_code == status
    assert f"<Codigo>{status}</Codigo>" in response.text
    assert sim.ledger()["protocols"] == []


@pytest.mark.parametrize(
    ("data", "part", "status"),
    [
        (b"012", None, 400),
        (b"012", "0-3/10", 400),
        (b"012", "8-10/10", 416),
        (b"012", "0-2/11", 416),
        (b"0134", "0-1,3-4/10", 501),
        (iter([b"0123456789"]), None, 411),
    ],
)
def test_a_bad_part_is_not_kept(bank, data, part, status):
    protocol = bank.open()
    assert bank.put(protocol, data, part).status_code == status
    assert bank.position(protocol)[0] == ""


def test_a_protocol_belongs_to_its_institution(bank, other_bank):
    protocol = bank.open()
    assert other_bank.put(protocol).status_code == 403
    assert other_bank.get(f"/arquivos/{protocol}/posicaoupload").status_code == 403
    assert bank.put("7").status_code == 404


@pytest.mark.parametrize(
    ("fields", "state", "responses"),
    [
        ({"NomeArquivo": "REJECT.xml"}, 65, 1),
        ({"NomeArquivo": "inconsistent.xml"}, 55, 0),
        ({"NomeArquivo": "noverdict.xml"}, 97, 0),
        ({"Hash": "0" * 64}, 55, 0),
        ({"IdentificadorDocumento": "APIX001"}, 20, 0),
    ],
)
def test_outcomes_on_request(sim, bank, fields, state, responses):
    sim.options.stuck_types = {"APIX001"}
    assert bank.entry(bank.send(**fields))["state"] == state
    assert len(bank.available()[0]) == responses


def test_a_rejection_is_explained_in_a_linked_response(bank):
    protocol = bank.send(NomeArquivo="reject.xml")
    file = bank.describe(protocol, "BAS")
    response = file.findtext("Respostas/Protocolo")
    assert bank.describe(response).findtext("ProtocoloOrigem") == protocol
    archive = zipfile.ZipFile(io.BytesIO(bank.download(response).content))
    assert file.findtext("EstadoAtual/DescricaoComplementar") in archive.read(archive.namelist()[0]).decode()


def test_arqtest_comes_back_compressed_once(bank):
    bank.send(b"ping", IdentificadorDocumento="TEST", NomeArquivo="ping.txt")
    echo = bank.download(bank.available()[0][0]).content
    assert zipfile.ZipFile(io.BytesIO(echo)).read("ping.txt") == b"ping"
    bank.send(echo, IdentificadorDocumento="ARQTEST")
    assert bank.download(bank.available()[0][1]).content == echo


def test_a_flaky_file_fails_once(bank):
    protocol = bank.open(NomeArquivo="flaky.xml")
    assert [bank.put(protocol).status_code for _ in range(2)] == [503, 200]


def test_only_an_unfinished_protocol_expires(sim, bank):
    unfinished, finished = bank.open(), bank.send()
    sim.advance(48 * 3600)
    assert [bank.entry(each)["state"] for each in (unfinished, finished)] == [45, 35]
    assert [bank.put(unfinished, part=part).status_code for part in (None, "0-9/10")] == [400, 410]
    assert bank.get(f"/arquivos/{unfinished}/posicaoupload").status_code == 400
    sim.options.cancelled_position = "unchanged"
    assert bank.position(unfinished)[1] == "Transmissão não iniciada"


@pytest.mark.parametrize("status", [200, 400])
def test_a_finished_file_is_never_overwritten(sim, bank, status):
    sim.options.finished_put = status
    protocol = bank.send()
    assert bank.put(protocol, b"x" * 10).status_code == status
    assert sim.content(protocol) == b"0123456789"


def test_a_chosen_state_stays(sim, bank):
    sim.options.verdict_seconds = 100
    protocol = bank.send()
    sim.set_state(protocol, 98, "Em análise")
    sim.advance(200)
    state = bank.describe(protocol).find("EstadoAtual")
    assert (state.findtext("Codigo"), state.findtext("DescricaoComplementar")) == ("98", "Em análise")
