"""Which request suffers which fault: scripted ones first, then the random rates."""

import random
import threading
from dataclasses import dataclass

from .limits import TOO_MANY
from .messages import Refusal, Reply, html_page
from .options import FAULTS, Options


@dataclass(eq=False)
class Script:
    call: str
    fault: str | int
    times: int
    skip: int


class Faults:
    def __init__(self, options: Options) -> None:
        self.options = options
        self._scripts: list[Script] = []
        self._seed = options.seed
        self._random = random.Random(options.seed)
        self._lock = threading.Lock()

    def script(self, script: Script) -> None:
        if script.fault not in FAULTS and not (isinstance(script.fault, int) and 200 <= script.fault <= 599):
            raise ValueError(f"A fault is an HTTP status or one of {', '.join(FAULTS)}, not {script.fault!r}.")
        if script.times < 1 or script.skip < 0:
            raise ValueError("times must be 1 or more, and skip 0 or more.")
        with self._lock:
            self._scripts.append(script)

    def draw(self, call: str, *, ranged: bool) -> str | int | None:
        with self._lock:
            for script in self._scripts:
                if script.call not in (call, "any") or (script.fault == "ignore_range" and not ranged):
                    continue
                if script.skip:
                    script.skip -= 1
                    continue
                script.times -= 1
                if not script.times:
                    self._scripts.remove(script)
                return script.fault
            if self._seed != self.options.seed:
                self._seed = self.options.seed
                self._random.seed(self._seed)
            for fault in FAULTS:
                rate = getattr(self.options, fault)
                if rate and (ranged or fault != "ignore_range") and self._random.random() < rate:
                    return fault
            return None

    def reply_instead(self, fault: str | int | None) -> Reply | None:
        """The answer of a fault that keeps the request from reaching STA."""
        if fault == "html":
            return html_page(self._random.choice((200, 400, 403, 404, 500, 502, 503, 504)), "Proxy: request blocked")
        if fault == "throttle":
            return Refusal(400, TOO_MANY["queries"]).reply
        if fault == "error":
            fault = self._random.choice((500, 503))
        if isinstance(fault, int):
            return Refusal(fault, "" if fault in (204, 304, 404, 412, 416) else f"Erro {fault} simulado").reply
        return None
