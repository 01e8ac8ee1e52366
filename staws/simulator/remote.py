"""The controls of a simulator that runs in another process."""

import base64
import json
from contextlib import closing
from datetime import datetime
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from .control_api import PREFIX
from .options import KINDS, Options


class RemoteSimulator:
    """Has the controls of `Simulator`, with the same arguments and errors."""

    def __init__(self, url: str) -> None:
        self._address = urlsplit(url.strip()).netloc
        self.url = f"http://{self._address}/staws"
        self.password_url = f"http://{self._address}/senhaws"
        self.options = cast(Options, _RemoteOptions(self))

    def configure(self, **changes: Any) -> dict[str, Any]:
        return dict(self._call("configure", **changes))

    def add_user(self, user: str, password: str) -> None:
        self._call("add_user", user=user, password=password)

    def password_of(self, user: str) -> str:
        return str(self._call("password_of", user=user))

    def add_inbound(self, institution: str, content: bytes | Path, **details: Any) -> str:
        return str(self._call("add_inbound", institution=institution, content=content, **details))

    def generate_inbound(self, institution: str, **details: Any) -> list[str]:
        return list(self._call("generate_inbound", institution=institution, **details))

    def withdraw(self, protocol: str) -> None:
        self._call("withdraw", protocol=protocol)

    def file_by_hand(self, user: str, content: bytes | Path, *, file_type: str, name: str) -> str:
        return str(self._call("file_by_hand", user=user, content=content, file_type=file_type, name=name))

    def set_state(self, protocol: str, code: int, reason: str = "") -> None:
        self._call("set_state", protocol=protocol, code=code, reason=reason)

    def advance(self, seconds: float) -> None:
        self._call("advance", seconds=seconds)

    def content(self, protocol: str) -> bytes:
        return base64.b64decode(self._call("content", protocol=protocol))

    def fail_next(self, call: str, fault: str | int, times: int = 1, skip: int = 0) -> None:
        self._call("fail_next", call=call, fault=fault, times=times, skip=skip)

    def ledger(self) -> dict[str, Any]:
        return dict(self._call("ledger"))

    def _call(self, control: str, /, **arguments: Any) -> Any:
        body = json.dumps(arguments, default=_to_json).encode()
        with closing(HTTPConnection(self._address, timeout=600)) as connection:
            connection.request("POST", PREFIX + control, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            result = json.load(response)
        if response.status != 200:
            raise ValueError(result["error"])
        return result


class _RemoteOptions:
    def __init__(self, simulator: RemoteSimulator) -> None:
        vars(self)["_configure"] = simulator.configure

    def __getattr__(self, name: str) -> Any:
        if name not in KINDS:
            raise AttributeError(name)
        value = self._configure()[name]
        # Frozen, because changing this copy in place would change nothing in the simulator.
        return frozenset(value) if isinstance(value, list) else value

    def __setattr__(self, name: str, value: Any) -> None:
        self._configure(**{name: value})


def _to_json(value: Any) -> Any:
    if isinstance(value, Path):
        value = value.read_bytes()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime) else list(value)
