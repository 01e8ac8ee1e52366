"""The `Arquivo` element, at each level of detail."""

from .clock import written
from .messages import leaf, node
from .options import Options
from .protocols import CODES, STATES, Protocol, State

# Only the first is documented.
SITUATIONS = {"A_REC": (3, "A receber"), "REC": (4, "Recebido"), None: ("", "")}
BCB = {"Unidade": "BACEN", "NomeInstituicao": "BANCO CENTRAL DO BRASIL"}


def describe_available(protocol: Protocol, options: Options) -> str:
    return _file(protocol, options, leaf("Sistema", protocol.system), *_content(protocol))


def describe(protocol: Protocol, level: str, options: Options, now: float) -> str:
    children = [
        node("EstadoAtual", *_state(_shown_state(protocol, options, now), brief=level == "RES")),
        node("Respostas", *(leaf("Protocolo", each.number) for each in protocol.responses)) * bool(protocol.responses),
        leaf("ProtocoloOrigem", protocol.origin and protocol.origin.number),
    ]
    if level != "RES":
        institution = _institution(protocol)
        sender, recipients = (BCB, [institution]) if protocol.inbound else (institution, protocol.recipients or [BCB])
        children += [
            node("Emissor", *(leaf(*item) for item in sender.items())),
            node("Destinatario", *(leaf(*item) for item in recipients[0].items())),
            leaf("NomeArquivoOrigem", protocol.name),
            leaf("DataHoraTransmissao", protocol.finished_at and written(protocol.finished_at)),
            leaf("Observacao", protocol.note or None),
            *_content(protocol),
        ]
    if level == "COMPL":
        states = [node("Estado", *_state(state), _responsible(protocol, state)) for state in protocol.history]
        groups = [states] if options.history_repeats == "Estado" else [[state] for state in states]
        children.append("".join(node("Historico", *group) for group in groups))
    return _file(protocol, options, *children)


def _file(protocol: Protocol, options: Options, *more: str) -> str:
    code, description = SITUATIONS[protocol.situation]
    children = [
        leaf("Protocolo", protocol.number),
        leaf("TipoArquivo", protocol.file_type),
        leaf("CodigoDocumento", CODES.get(protocol.file_type)),
        node("SituacaoAtual", leaf("Codigo", code), leaf("Descricao", description)),
        *more,
    ]
    return node("Arquivo", *(reversed(children) if options.reverse_elements else children))


def _content(protocol: Protocol) -> list[str]:
    return [
        leaf("TamanhoArquivo", protocol.size),
        leaf("Hash", protocol.sha256),
        leaf("DataHoraDisponibilizacao", written(protocol.available_at or protocol.created_at)),
    ]


def _shown_state(protocol: Protocol, options: Options, now: float) -> State:
    if options.state_lag_seconds and now - protocol.changed_at < options.state_lag_seconds:
        return next((state for state in protocol.history if state.code == 20), protocol.history[-1])
    return protocol.history[-1]


def _state(state: State, *, brief: bool = False) -> list[str]:
    children = [leaf("Codigo", state.code), leaf("DataHora", written(state.at))]
    if not brief:
        children.append(leaf("Descricao", STATES.get(state.code, f"Estado {state.code}")))
        if state.reason:
            children += [leaf("CodigoDescricaoComplementar", state.code), leaf("DescricaoComplementar", state.reason)]
    return children


def _institution(protocol: Protocol) -> dict[str, str]:
    operator = {"Dependencia": protocol.user[5:9], "Operador": protocol.user[10:]} if protocol.user else {}
    return {"Unidade": protocol.institution, **operator, "NomeInstituicao": f"INSTITUIÇÃO {protocol.institution}"}


def _responsible(protocol: Protocol, state: State) -> str:
    party = _institution(protocol) if state.code in (1, 5, 10, 70, 75) else BCB
    return leaf("UnidadeResponsavel", party["Unidade"]) + leaf("OperadorResponsavel", party.get("Operador"))
