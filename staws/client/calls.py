"""One method for each of STA's calls. Each raises StaError."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from typing import Literal
from urllib.parse import urlencode

from staws.client import wire
from staws.client.errors import StaError, from_reply, garbled
from staws.client.results import AvailablePage, Party, Position, StaFile
from staws.client.transport import Transport, checked, stream

MAX_PROTOCOLS = 100

type Detail = Literal["RES", "BAS", "COMPL"]


@dataclass(frozen=True)
class Download:
    chunks: Iterator[bytes]
    sha256: str  # of the whole file, also when only a part was asked for
    etag: str
    partial: bool  # False where STA answered a range with the whole file


class Client:
    """Safe to share between threads."""

    def __init__(self, *, url: str, password_url: str, user: str, password: str, timeout: float = 30) -> None:
        self._password = password
        self._files = Transport(url, user, password, timeout)
        self._passwords = Transport(password_url, user, password, timeout)

    def close(self) -> None:
        self._files.close()
        self._passwords.close()

    def request_protocol(
        self, *, file_type: str, sha256: str, size: int, name: str, note: str = "", recipients: Sequence[Party] = ()
    ) -> str:
        fields = {
            "IdentificadorDocumento": file_type,
            "Hash": sha256,
            "Tamanho": str(size),
            "NomeArquivo": name,
            "Observacao": note,
        }
        return self._files.read(wire.read_protocol, "/arquivos", body=wire.write_parameters(fields, recipients))

    def upload(self, protocol: str, chunks: Iterable[bytes], *, size: int, part: range | None = None) -> None:
        """Send the whole file of `size` bytes, or only `part` of it."""
        part = part or range(size)
        headers = {"Content-Type": "application/octet-stream", "Content-Length": str(len(part))}
        if len(part) != size:
            headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
        self._files.call("PUT", f"/arquivos/{int(protocol)}/conteudo", expect=200, body=iter(chunks), headers=headers)

    def position(self, protocol: str) -> Position:
        return self._files.read(wire.read_position, f"/arquivos/{int(protocol)}/posicaoupload")

    def files(
        self, protocols: Sequence[str], *, detail: Detail = "COMPL", include: Literal["RESP", "PROT_RESP"] | None = None
    ) -> list[StaFile]:
        """`include` asks for the responses to the protocols, instead of or beside them."""
        query = {"tipoConsulta": "PROT", "nivelDetalhe": detail, "protocolos": protocols, "origemResposta": include}
        return self._files.read(wire.read_files, _address("/arquivos", query))

    def search(
        self,
        *,
        detail: Detail = "RES",
        branch: str | None = None,
        created_from: datetime | None = None,
        created_until: datetime | None = None,
        changed_from: datetime | None = None,
        changed_until: datetime | None = None,
        state: int | None = None,
        file_type: str | None = None,
        situation: Literal["REC", "A_REC"] | None = None,
        systems: Sequence[str] = (),
        limit: int | None = None,
        order: Literal["PROT_ASC", "PROT_DESC", "DH_ASC", "DH_DESC"] | None = None,
    ) -> list[StaFile]:
        query = {
            "tipoConsulta": "AVANC",
            "nivelDetalhe": detail,
            "dependencia": branch,
            "dataHoraCriacaoInicio": created_from,
            "dataHoraCriacaoFim": created_until,
            "dataHoraInicio": changed_from,
            "dataHoraFim": changed_until,
            "codigoEstado": state,
            "identificadorDocumento": file_type,
            "situacaoTransmissao": situation,
            "sistemas": systems,
            "qtdMaxResultados": limit,
            "ordenacao": order,
        }
        return self._files.read(wire.read_files, _address("/arquivos", query))

    def probe(self) -> datetime | None:
        """BCB's own connectivity test, which also proves the login. It gives STA's clock, if the reply shows it."""
        self.search(limit=1)
        parts = parsedate_tz(self._files.date)
        return datetime.fromtimestamp(mktime_tz(parts), UTC) if parts else None

    def available(
        self, since: datetime, *, branch: str | None = None, file_type: str | None = None, systems: Sequence[str] = ()
    ) -> AvailablePage:
        query = {
            "dataHoraInicio": wire.write_time(since, "milliseconds"),
            "dependencia": branch,
            "identificadorDocumento": file_type,
            "sistemas": systems,
        }
        return self._files.read(lambda result: wire.read_page(result, since), _address("/arquivos/disponiveis", query))

    @contextmanager
    def download(self, protocol: str, *, part: range | None = None, etag: str = "") -> Iterator[Download]:
        headers = {"Range": f"bytes={part.start}-{part.stop - 1}"} if part else {}
        if etag:
            headers["If-Match"] = etag
        with self._files.open("GET", f"/arquivos/{int(protocol)}/conteudo", None, headers) as response:
            # Content may be anything, so the hash header is what tells STA's reply from a proxy's page.
            sha256 = response.headers.get("X-Content-Hash", "").rpartition(" ")[2].lower()
            partial = response.status_code == 206
            if response.status_code not in {200, 206} or not sha256:
                checked(response, expect=None)
            if partial and not (part and f" {part.start}-" in response.headers.get("Content-Range", f" {part.start}-")):
                raise garbled(206)
            yield Download(stream(response), sha256, response.headers.get("ETag", ""), partial)

    def mark(self, protocols: Sequence[str], *, received: bool) -> None:
        body = wire.write_parameters({"Protocolos": ";".join(protocols), "Situacao": "REC" if received else "A_REC"})
        self._files.call("PUT", "/arquivos/situacao", expect=204, body=body)

    def password_days_left(self) -> int:
        return self._passwords.read(wire.read_days, "/senha/vencimento")

    def change_password(self, new: str) -> None:
        body = wire.write_parameters({"Senha": self._password, "NovaSenha": new, "ConfirmacaoNovaSenha": new})
        try:
            self._passwords.call("PUT", "/senha", expect=204, body=body)
        except StaError as error:
            # STA's reason may quote a password.
            words = error.description
            for secret in sorted(filter(None, (self._password, new)), key=len, reverse=True):
                words = words.replace(secret, "***")
            if words == error.description:
                raise
            raise from_reply(error.status, words, has_body=True) from None


def _address(path: str, query: Mapping[str, str | int | datetime | Sequence[str] | None]) -> str:
    def text(value: str | int | datetime | Sequence[str]) -> str:
        if isinstance(value, datetime):
            return wire.write_time(value)
        return str(value) if isinstance(value, str | int) else ";".join(value)

    return f"{path}?{urlencode({name: text(value) for name, value in query.items() if value}, safe=';:')}"
