"""One HTTP request and its reply, with the faults that happen on the wire. Raising ConnectionError drops it."""

import re
import time
from collections.abc import Collection, Iterator
from http.client import responses
from urllib.parse import parse_qsl
from xml.etree.ElementTree import Element

from .connection import Connection
from .limits import Transfer
from .messages import Refusal, Reply, document, invalid, parse_parameters

REQUEST_LINE = re.compile(r"([A-Z]+) (/[^ ?]*)\??(\S*) HTTP/1\.([01])")
MAX_XML = 2**20


class Exchange:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.options = connection.options
        first, *lines = connection.read_head().decode("latin-1").split("\r\n")
        self.arrived_at = time.time()
        match = REQUEST_LINE.fullmatch(first)
        self.method, self.path, self._query, minor = match.groups() if match else ("", "", "", "0")
        self.headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        length = self.headers.get("content-length", "0")
        self.is_framed = bool(re.fullmatch(r"[0-9]{1,18}", length)) and "transfer-encoding" not in self.headers
        self.length = self._unread = int(length) if self.is_framed else 0
        self.keep_alive = self.is_framed and minor == "1" and self.headers.get("connection", "").lower() != "close"
        self.user = ""
        self.protocol_number = ""
        self.fault: str | int | None = None
        self.transfer: Transfer | None = None
        # False for the controls, which no option slows or breaks.
        self.simulated = False

    @property
    def institution(self) -> str:
        return self.user[:5]

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def base_url(self) -> str:
        return f"http://127.0.0.1:{self.connection.socket.getsockname()[1]}/staws"

    def query(self, allowed: Collection[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, value in parse_qsl(self._query, keep_blank_values=True):
            if name not in allowed or name in found:
                raise invalid(name)
            found[name] = value
        return found

    def parameters(self) -> Element:
        if self.media_type != "application/xml":
            raise Refusal(415, "O Content-Type deve ser application/xml")
        if self.length > MAX_XML:
            raise Refusal(413, "O corpo da requisição é grande demais")
        return parse_parameters(b"".join(self.body()))

    def body(self) -> Iterator[bytes]:
        """What is still unread of the request's body."""
        if self._unread and self.headers.pop("expect", "").lower() == "100-continue":
            self.connection.socket.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        never_read = (self.length + 1) // 2 if self.fault == "cut" else 0
        self.connection.start_pacing()
        while self._unread > never_read:
            data = self.connection.read(self._unread - never_read)
            self._unread -= len(data)
            self._moved(len(data))
            yield data
        if self._unread:
            raise ConnectionAbortedError
        if self.length and self.fault == "stall":
            self._break_off()

    def send(self, reply: Reply) -> None:
        for _ in self.body():
            pass
        if reply.xml:
            body = document(reply.xml, self.options.encoding)
            reply.chunks, reply.length = [body], len(body)
            reply.headers["Content-Type"] = f"application/xml;charset={self.options.encoding}"
        if reply.status != 204:
            reply.headers["Content-Length"] = str(reply.length)
        if not self.keep_alive:
            reply.headers["Connection"] = "close"
        lines = [f"HTTP/1.1 {reply.status} {responses.get(reply.status, '')}", *map(": ".join, reply.headers.items())]
        unsent = "\r\n".join([*lines, "", ""]).encode("latin-1")

        if self.fault == "lose_reply":
            self._deliver(reply)
            raise ConnectionAbortedError
        if not reply.length and self.fault in ("cut", "stall"):
            self._break_off()
        self.connection.start_pacing()
        position, middle = 0, reply.length // 2
        for chunk in reply.chunks:
            for data in self.connection.sliced(chunk) if self.simulated else [chunk]:
                start, position = position, position + len(data)
                self._moved(len(data))
                if self.fault in ("cut", "stall") and start <= middle < position:
                    self.connection.socket.sendall(unsent + data[: middle - start])
                    unsent, data = b"", data[middle - start :]
                    self._break_off()
                unsent += data
                if position < reply.length:
                    self.connection.socket.sendall(unsent)
                    unsent = b""
        self._deliver(reply)
        self.connection.socket.sendall(unsent)

    def end_transfer(self) -> None:
        if self.transfer:
            self.transfer.close()
            self.transfer = None

    def _deliver(self, reply: Reply) -> None:
        # Before the last write: once the client has the reply, it may rightly start another transfer.
        self.end_transfer()
        if reply.on_delivery:
            reply.on_delivery()

    def _moved(self, size: int) -> None:
        if not self.simulated:
            return
        if self.options.outage:
            raise ConnectionAbortedError
        if self.transfer:
            self.transfer.heard()
        self.connection.pace(size)

    def _break_off(self) -> None:
        if self.fault == "cut" or self.connection.peer_closed(within=self.options.stall_seconds):
            raise ConnectionAbortedError
        self.fault = None
