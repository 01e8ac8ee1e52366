"""The command line, shared by `python -m staws.simulator` and the Django command."""

import argparse
import secrets
import signal
import threading
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, get_args

from .options import KINDS, Options
from .simulator import Simulator


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8900, help="0 picks a free one (default: 8900)")
    parser.add_argument(
        "--user", action="append", metavar="USER:PASSWORD", help="a login; repeat for more (default: a generated one)"
    )
    for option in fields(Options):
        kind = KINDS[option.name]
        how: dict[str, Any]
        if kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        elif kind in (int, float):
            how = {"type": kind, "metavar": "N"}
        elif kind == set[str]:
            how = {"action": "extend", "type": lambda text: text.split(","), "metavar": "TYPE,TYPE"}
        else:
            how = {"choices": get_args(kind), "type": type(option.default)}
        default = "" if kind == set[str] else f" (default: {option.default})"
        parser.add_argument(f"--{option.name.replace('_', '-')}", help=option.metadata["help"] + default, **how)


def serve(arguments: Mapping[str, Any], *, print_line: Callable[[str], None]) -> None:
    """Serve until SIGTERM or SIGINT. The first line printed is the address."""
    if not 0 <= arguments["port"] <= 65535:
        raise ValueError("--port must be from 0 to 65535.")
    options = Options(**{name: arguments[name] for name in KINDS if arguments[name] is not None})
    simulator = Simulator(options, port=arguments["port"])
    generated = f"123450001.simulator:{secrets.token_urlsafe(12)}"
    for login in arguments["user"] or [generated]:
        user, _, password = login.partition(":")
        if not password:
            raise ValueError("--user takes USER:PASSWORD.")
        simulator.add_user(user, password)

    stopped = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopped.set())
    with simulator:
        print_line(simulator.url)
        print_line(f"Passwords: {simulator.password_url}")
        if not arguments["user"]:
            print_line(f"Login: {generated}")
        stopped.wait()
