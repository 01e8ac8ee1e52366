"""One client's socket: buffered reads, the bandwidth cap and interruptible waits."""

import select
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from .content import CHUNK
from .options import Options

MAX_HEAD = 64 * 1024
# Only Linux can report a peer's close while its data is still unread.
PEER_CLOSED = getattr(select, "POLLRDHUP", select.POLLHUP)
# How far a paced connection may catch up after the scheduler, or the client, kept it waiting.
CATCH_UP_SECONDS = 0.1


class Connection:
    def __init__(self, peer: socket.socket, options: Options, stopping: threading.Event) -> None:
        self.socket = peer
        self.options = options
        self.stopping = stopping
        self.is_new = True
        self._buffer = b""
        self._paid_until = 0.0

    def read_head(self) -> bytes:
        while b"\r\n\r\n" not in self._buffer:
            if len(self._buffer) > MAX_HEAD:
                raise ConnectionAbortedError
            self._buffer += self._receive(MAX_HEAD)
        head, _, self._buffer = self._buffer.partition(b"\r\n\r\n")
        return head

    def read(self, most: int) -> bytes:
        most = min(most, self._slice())
        if not self._buffer:
            return self._receive(most)
        data, self._buffer = self._buffer[:most], self._buffer[most:]
        return data

    def sliced(self, data: bytes) -> Iterator[bytes]:
        size = self._slice()
        return (data[start : start + size] for start in range(0, len(data), size))

    def start_pacing(self) -> None:
        self._paid_until = time.monotonic()

    def pace(self, size: int) -> None:
        """Wait until the link has had time for these bytes. Going by a deadline keeps late wake-ups from adding up."""
        if bandwidth := self.options.bandwidth:
            now = time.monotonic()
            self._paid_until = max(self._paid_until, now - CATCH_UP_SECONDS) + size / bandwidth
            self.sleep(self._paid_until - now)

    def sleep(self, seconds: float) -> None:
        if seconds > 0 and self.stopping.wait(seconds):
            raise ConnectionAbortedError

    def peer_closed(self, within: float = 0) -> bool:
        poll = select.poll()
        poll.register(self.socket, PEER_CLOSED)
        return bool(poll.poll(min(within, 86_400) * 1000))

    def linger(self) -> None:
        """Discard what the client still sends, since closing on unread bytes would reset the reply away."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
            self.socket.settimeout(1)
            while self.socket.recv(CHUNK):
                pass

    def hang_up(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def _slice(self) -> int:
        bandwidth = self.options.bandwidth
        return max(1, min(CHUNK, int(bandwidth / 20))) if bandwidth else CHUNK

    def _receive(self, most: int) -> bytes:
        if data := self.socket.recv(most):
            return data
        raise ConnectionResetError
