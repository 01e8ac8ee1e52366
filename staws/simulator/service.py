"""The path of a request to STA: route, fault, login, limit, latency, and then the call itself."""

import re
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial

from . import queries, receiving, sending
from .clock import Clock
from .exchange import Exchange
from .faults import Faults
from .limits import Limits
from .logins import Logins
from .messages import Refusal, Reply, invalid
from .options import Options
from .registry import Registry

CALLS = {
    ("POST", "/staws/arquivos"): "protocol",
    ("PUT", "/staws/arquivos/{}/conteudo"): "upload",
    ("GET", "/staws/arquivos/{}/posicaoupload"): "position",
    ("GET", "/staws/arquivos"): "query",
    ("GET", "/staws/arquivos/disponiveis"): "available",
    ("GET", "/staws/arquivos/{}/conteudo"): "download",
    ("PUT", "/staws/arquivos/situacao"): "situation",
    ("PUT", "/senhaws/senha"): "password",
    ("GET", "/senhaws/senha/vencimento"): "expiry",
}
NUMBER = re.compile(r"(?<=/)[0-9]{1,18}(?=/)")


class Service:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.clock = Clock()
        self.registry = registry = Registry(options, self.clock)
        self.limits = limits = Limits(options, self.clock)
        self.logins = Logins(options, self.clock)
        self.faults = Faults(options)
        self.requests = dict.fromkeys(CALLS.values(), 0)
        self.faults_served: Counter[str] = Counter()
        self.connections = 0
        self._counting = threading.Lock()
        self._handlers: dict[str, Callable[[Exchange], Reply]] = {
            "protocol": partial(sending.request_protocol, registry),
            "upload": partial(sending.upload, registry),
            "position": partial(sending.position, registry),
            "query": partial(queries.query, registry, limits),
            "available": partial(receiving.available, registry),
            "download": partial(receiving.download, registry),
            "situation": partial(receiving.change_situation, registry, limits),
            "password": self.logins.change_password,
            "expiry": self.logins.expiry,
        }

    def answer(self, exchange: Exchange) -> Reply:
        exchange.simulated = True
        connection, route = exchange.connection, NUMBER.sub("{}", exchange.path)
        call = CALLS.get((exchange.method, route))
        delay = self.options.latency + self.options.connect_latency * connection.is_new
        with self._counting:
            self.connections += connection.is_new
            if call:
                self.requests[call] += 1
        connection.is_new = False
        if self.options.outage:
            raise ConnectionAbortedError
        if not call:
            return Reply(405 if any(route == known for _, known in CALLS) else 404)
        if number := NUMBER.search(exchange.path):
            exchange.protocol_number = number[0]

        exchange.fault = self.faults.draw(call, ranged=call == "download" and "range" in exchange.headers)
        if exchange.fault:
            with self._counting:
                self.faults_served[str(exchange.fault)] += 1
        try:
            # Before the latency: a transfer is open, and a query counts, from the moment that it arrives.
            if not (reply := self.faults.reply_instead(exchange.fault)):
                self._admit(call, exchange)
        except Refusal as refusal:
            reply = refusal.reply
        connection.sleep(delay)
        try:
            return reply or self._handlers[call](exchange)
        except Refusal as refusal:
            return refusal.reply

    def _admit(self, call: str, exchange: Exchange) -> None:
        exchange.user = self.logins.authenticate(exchange, for_password=call in ("password", "expiry"))
        if call in ("upload", "download"):
            exchange.transfer = self.limits.open_transfer(exchange.institution, exchange.connection)
        elif call in ("query", "available") or (call == "position" and self.options.position_is_query):
            self.limits.spend(exchange.institution, "queries")
        elif call == "situation" or (call == "protocol" and self.options.protocol_is_command):
            self.limits.spend(exchange.institution, "commands")
        if exchange.method == "GET" and "content-type" in exchange.headers:
            raise invalid("Content-Type")
        if call not in ("query", "available"):
            exchange.query(allowed=())
