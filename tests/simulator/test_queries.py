from datetime import datetime, timedelta

import pytest


def search(bank, **params):
    result = bank.xml("/arquivos", tipoConsulta="AVANC", nivelDetalhe="RES", **params)
    return [each.text for each in result.findall("Arquivo/Protocolo")]


def test_one_foreign_protocol_fails_the_whole_query(bank, other_bank):
    own, foreign = bank.open(), other_bank.open()
    response = bank.get("/arquivos", tipoConsulta="PROT", nivelDetalhe="RES", protocolos=f"{own};{foreign}")
    assert response.status_code == 400
    assert f"Protocolo(s) {foreign} não pertence(m)" in response.text


@pytest.mark.parametrize(
    "params",
    [
        {"protocolos": "1"},
        {"qtdMaxResultados": 101},
        {"dataHoraFim": "2026-01-01T00:00:00"},
        {"dataHoraInicio": "2026-13-01T00:00:00"},
        {"dataHoraInicio": "2026-01-01T00:00:00-03:00"},
    ],
)
def test_a_bad_parameter_is_refused(bank, params):
    assert bank.get("/arquivos", tipoConsulta="AVANC", nivelDetalhe="RES", **params).status_code == 400


def test_the_advanced_query_filters_and_orders(sim, bank, other_bank):
    old = bank.open()
    sim.advance(3600)
    by_hand = sim.file_by_hand(bank.user, b"by hand", file_type="ACOS016", name="balanco.xml")
    bank.put(old)
    created = datetime.fromisoformat(bank.describe(by_hand).findtext("Historico/Estado/DataHora"))
    recently = (created - timedelta(minutes=1)).isoformat(timespec="seconds")
    assert search(bank) == [old, by_hand]
    assert search(bank, ordenacao="PROT_DESC", qtdMaxResultados=1) == [by_hand]
    assert search(bank, identificadorDocumento="4016") == [by_hand]
    assert search(bank, dataHoraCriacaoInicio=recently) == [by_hand]
    assert search(bank, dataHoraInicio=recently, ordenacao="DH_ASC") == [by_hand, old]
    assert search(bank, codigoEstado=65) == search(other_bank) == []


def test_the_brief_level_leaves_out_name_and_history(bank):
    file = bank.describe(bank.send(), "RES")
    assert {each.tag for each in file} == {
        "Protocolo",
        "TipoArquivo",
        "CodigoDocumento",
        "EstadoAtual",
        "SituacaoAtual",
    }


def test_replies_can_take_each_undocumented_shape(sim, bank):
    sim.configure(history_repeats="Historico", encoding="ISO-8859-1", state_lag_seconds=60, skip_states=True)
    sim.configure(reverse_elements=True, full_ranges="absent")
    protocol = bank.send(NomeArquivo="ação €.xml")
    file = bank.describe(protocol)
    assert [each.findtext("Estado/Codigo") for each in file.findall("Historico")] == ["1", "5", "10", "20", "35"]
    assert (file.findtext("EstadoAtual/Codigo"), file[-1].tag) == ("20", "Protocolo")
    assert file.findtext("NomeArquivoOrigem") == "ação €.xml"
    assert b"Transmiss\xe3o" in bank.get(f"/arquivos/{protocol}/posicaoupload").content
    assert bank.position(protocol)[0] is None
    sim.advance(60)
    assert bank.describe(protocol).findtext("EstadoAtual/Codigo") == "35"
