"""The listening socket, and a thread for each connection."""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from .connection import Connection
from .exchange import Exchange
from .messages import Refusal, Reply
from .options import Options


class Server:
    def __init__(self, options: Options, port: int, answer: Callable[[Exchange], Reply]) -> None:
        self._options = options
        self._answer = answer
        self._listener = socket.create_server(("127.0.0.1", port), backlog=1024)
        self._listener.setblocking(False)
        self.port: int = self._listener.getsockname()[1]
        self._alarm, self._bell = socket.socketpair()
        self._stopping = threading.Event()
        self._threads: dict[Connection, threading.Thread] = {}
        self._lock = threading.Lock()
        self._acceptor = threading.Thread(target=self._accept, name="sta-simulator", daemon=True)
        self._acceptor.start()

    def stop(self) -> None:
        self._stopping.set()
        self._bell.send(b"!")
        self._acceptor.join()
        for own in (self._listener, self._alarm, self._bell):
            own.close()
        with self._lock:
            threads = list(self._threads.values())
            for connection in self._threads:
                connection.hang_up()
        for thread in threads:
            thread.join()

    def _accept(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._alarm, selectors.EVENT_READ)
            while selector.select() and not self._stopping.is_set():
                try:
                    peer, _ = self._listener.accept()
                except OSError:  # The client gave up, or descriptors ran out.
                    self._stopping.wait(0.01)
                    continue
                connection = Connection(peer, self._options, self._stopping)
                thread = threading.Thread(target=self._serve, args=[connection], daemon=True)
                with self._lock:
                    self._threads[connection] = thread
                thread.start()

    def _serve(self, connection: Connection) -> None:
        try:
            with suppress(ConnectionError, TimeoutError):
                connection.socket.setblocking(True)
                connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                while self._exchange(Exchange(connection)):
                    pass
                connection.linger()
        finally:
            with self._lock:
                del self._threads[connection]
                connection.socket.close()

    def _exchange(self, exchange: Exchange) -> bool:
        try:
            if not exchange.method:
                exchange.send(Refusal(400, "Requisição HTTP inválida").reply)
            elif not exchange.is_framed:
                exchange.send(Refusal(411, "Informe o Content-Length").reply)
            else:
                exchange.send(self._answer(exchange))
        finally:
            exchange.end_transfer()
        return exchange.keep_alive
