import traceback

import pytest

from staws.client import Failure
from tests.rig.postgres import free_port
from tests.rig.site import PASSWORD, USER


@pytest.mark.parametrize(
    ("fault", "failure"),
    [
        *((status, Failure.FILE) for status in (400, 403, 410)),
        *((fault, Failure.ATTEMPT) for fault in (404, 408, 416, 500, 503, "lose_reply", "cut")),
        (429, Failure.LINK),
        ("throttle", Failure.LINK),
        (401, Failure.LOGIN),
    ],
)
def test_an_error_says_what_failed_and_is_not_retried(sim, announce, error_of, fault, failure):
    sim.fail_next("protocol", fault)
    assert error_of(announce).failure is failure
    assert sum(sim.ledger()["requests"].values()) == 1


@pytest.mark.parametrize("switch", ["refused_types", "unknown_types"])
def test_a_refused_type_is_told_in_stas_words(sim, announce, error_of, switch):
    sim.configure(**{switch: ["ACOS010"]}, encoding="ISO-8859-1")
    error = error_of(announce)
    assert error.failure is Failure.FILE
    assert "á" in error.description
    assert error.description in str(error)


def test_stas_own_limits_are_the_links_failure(sim, sta, announce, error_of):
    sim.configure(queries_per_minute=1, commands_per_minute=1, protocol_is_command=True)
    sta.probe()
    announce()
    assert error_of(sta.probe).failure is error_of(announce).failure is Failure.LINK


@pytest.mark.parametrize("body", ["xml", "html", "empty"])
def test_a_wrong_password_is_the_logins_failure_whatever_the_body(sim, announce, connect, error_of, body):
    sim.configure(unauthorized_body=body)
    protocol, wrong = announce(), connect(sim.url, password="wrong")
    assert error_of(wrong.probe).failure is Failure.LOGIN
    assert error_of(wrong.upload, protocol, [bytes(2**20)] * 8, size=8 * 2**20).failure is Failure.LOGIN
    assert sim.ledger()["refused_logins"] == 2


@pytest.mark.parametrize("status", [200, 201, 400, 403, 502])
@pytest.mark.parametrize("body", [b"<html><body>Blocked</body></html>", b"<Resultado><Proto"])
def test_a_reply_that_is_not_stas_is_an_error_under_any_status(stand_in, connect, error_of, status, body):
    sta = connect(stand_in(status, body).url)
    errors = [
        error_of(sta.probe),
        error_of(sta.request_protocol, file_type="ACOS010", sha256="0" * 64, size=1, name="a"),
        error_of(sta.upload, "1", [b"x"], size=1),
        error_of(sta.download("1").__enter__),
        error_of(sta.mark, ["1"], received=True),
    ]
    assert {(error.failure, "not STA's" in str(error)) for error in errors} == {(Failure.ATTEMPT, True)}


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<?xml version='1.0' encoding='nonsense'?><Resultado/>",
        b"<Resultado><Arquivo><Protocolo>1</Protocolo></Arquivo></Resultado>",
        b"<Resultado><Arquivo><Protocolo>../1</Protocolo><EstadoAtual><Codigo>35</Codigo></EstadoAtual></Arquivo></Resultado>",
    ],
)
def test_xml_that_lacks_what_was_asked_is_an_error(stand_in, connect, error_of, body):
    sta = connect(stand_in(200, body).url)
    errors = [error_of(sta.files, ["1"]), error_of(sta.position, "1"), error_of(sta.password_days_left)]
    assert {error.failure for error in errors} == {Failure.ATTEMPT}


def test_only_stas_own_wording_means_finished(stand_in, connect):
    body = "<Resultado><Situacao>Transmissão não finalizada</Situacao></Resultado>".encode()
    assert not connect(stand_in(200, body).url).position("1").finished


def test_a_part_other_than_the_one_asked_for_is_an_error(stand_in, connect, error_of):
    server = stand_in(206, b"012", {"X-Content-Hash": f"SHA-256 {'0' * 64}", "Content-Range": "bytes 0-2/10"})
    assert error_of(connect(server.url).download("1", part=range(3, 6)).__enter__).failure is Failure.ATTEMPT


def test_no_error_holds_a_password(sim, stand_in, connect, error_of):
    new = "brand-new-password"
    quoting = f"<Resultado><Erro><Codigo>400</Codigo><Descricao>{new} repete {PASSWORD}</Descricao></Erro></Resultado>"
    sim.add_user(USER, "another")
    urls = [sim.url, f"http://127.0.0.1:{free_port()}/staws", stand_in(400, quoting.encode()).url]
    errors = [error_of(connect(url).change_password, new) for url in urls]
    assert [error.failure for error in errors] == [Failure.LOGIN, Failure.ATTEMPT, Failure.FILE]
    for error in errors:
        told = "".join(traceback.format_exception(error)) + repr(vars(error))
        assert PASSWORD not in told
        assert new not in told
