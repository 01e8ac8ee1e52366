import time
from concurrent.futures import ThreadPoolExecutor


def test_queries_are_limited_for_each_institution_in_a_sliding_window(sim, bank, other_bank, connect):
    sim.options.queries_per_minute = 2
    colleague = connect(sim, "123450002.colleague")
    bank.available()
    sim.advance(40)
    colleague.available()
    other_bank.available()
    assert "consultas por minuto excedido" in bank.get("/arquivos").text
    sim.advance(21)
    bank.available()
    assert sim.ledger()["peak_queries"] == 3
    assert sim.ledger()["violations"] == ["Institution 12345 made 3 queries in 60 s; the limit is 2."]


def test_commands_have_their_own_limit(sim, bank):
    sim.configure(commands_per_minute=1, protocol_is_command=True)
    bank.open()
    assert "comandos por minuto excedido" in bank.post().text


def test_a_query_takes_at_most_100_protocols(sim, bank):
    protocols = ";".join(sim.generate_inbound("12345", count=101))
    assert bank.get("/arquivos", tipoConsulta="PROT", nivelDetalhe="RES", protocolos=protocols).status_code == 400
    assert len(sim.ledger()["violations"]) == 1


def test_a_transfer_counts_until_its_client_leaves_or_falls_silent(sim, bank, other_bank):
    sim.options.max_transfers = 1
    held = bank.hold_upload()
    assert bank.put(bank.open()).status_code == 400
    other_bank.send()
    held.close()
    bank.hold_upload()
    sim.options.silent_seconds = 0.01
    time.sleep(0.02)
    bank.send()
    assert sim.ledger()["violations"] == ["Institution 12345 had 2 transfers open; the limit is 1."]


def test_a_client_that_fills_every_slot_never_seems_to_exceed_them(sim, connect):
    sim.configure(max_transfers=3, latency=0.001)
    inbound = sim.add_inbound("12345", b"text")

    def work(caller):
        for _ in range(15):
            caller.send()
            assert caller.download(inbound).content == b"text"

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, [connect(sim) for _ in range(3)]))
    assert (sim.ledger()["violations"], sim.ledger()["connections"]) == ([], 3)


def test_wrong_passwords_lock_a_user(sim, bank):
    sim.options.lock_after = 2
    for _ in range(2):
        assert bank.call("GET", "/senha/vencimento", auth=(bank.user, "wrong")).status_code == 401
    assert bank.get("/senha/vencimento").status_code == 401
    assert sim.ledger()["refused_logins"] == 3


def test_an_expired_password_works_only_to_change_itself(sim, bank):
    sim.advance(80 * 86_400)
    assert bank.xml("/senha/vencimento").findtext("DiasVencimentoSenha") == "10"
    sim.advance(11 * 86_400)
    assert bank.post().status_code == 401
    change = {"Senha": "first-password", "NovaSenha": "second-password"}
    assert bank.submit("PUT", "/senha", **change, ConfirmacaoNovaSenha="typo").status_code == 400
    assert bank.submit("PUT", "/senha", **change, ConfirmacaoNovaSenha="second-password").status_code == 204
    assert bank.post().status_code == 401
    bank.session.auth = (bank.user, sim.password_of(bank.user))
    assert bank.xml("/senha/vencimento").findtext("DiasVencimentoSenha") == "90"
