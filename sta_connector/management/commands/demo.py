import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import requests
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser

from backoffice import commands
from config_overrides.overrides import change
from sta_connector.demo import deadlines, samples
from sta_connector.demo.sandbox import free_port
from staws.accounts import add_account
from staws.simulator import Options, Simulator

PATIENCE_SECONDS = 90
USER = "123450001.demo"


class Command(commands.Command):
    help = "Run the simulator, the workers and the admin on loopback, in a data folder that is removed afterwards."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--check", action="store_true", help="print how the sample files fared, and exit")
        parser.add_argument("--port", type=int, default=8000, help="the admin's; a free one is taken if it is in use")

    def handle(self, *args: Any, check: bool, port: int, **options: Any) -> None:
        if not settings.STA_DATA_DIR.name.startswith("sta-demo-"):
            raise CommandError("The demo makes its own data folder, so it must be started from the command line.")
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        call_command("migrate", verbosity=0)
        port, password = free_port(0 if check else port), secrets.token_urlsafe(9)
        address = f"http://127.0.0.1:{port}"
        User.objects.create_superuser("demo", password=password)
        link = Options(latency=0.05, bandwidth=1024 * 1024, verdict_seconds=1.5)
        with Simulator(link, port=urlsplit(settings.STA_URL).port or 0) as simulator:
            self._set_up(simulator, address)
            with _serving(port) as server:
                if check:
                    self._check(server, address)
                    return
                self.stdout.write(f"Admin:    {address}/admin/\nUser:     demo\nPassword: {password}")
                self.stdout.write("Name a file with “reject” or “flaky” to see it go wrong. Ctrl-C stops the demo.")
                self.stdout.flush()
                try:
                    server.wait()
                except KeyboardInterrupt:
                    return
                raise CommandError("The server stopped.")

    def _set_up(self, simulator: Simulator, address: str) -> None:
        password = secrets.token_urlsafe(12)
        simulator.add_user(USER, password)
        account = add_account(name="demo", user=USER, password=password, by=self.by)
        quick = {"retry.first_delay_seconds": "2", "inbound.poll_seconds": "2", "sta.public_url": address}
        for key, text in quick.items():
            change(key=key, text=text, by=self.by)
        samples.send_samples(account, simulator, by=self.by)
        deadlines.add_deadlines(account, simulator, self.by)

    def _check(self, server: subprocess.Popen[bytes], address: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not all(done for _, done in _outcomes()) and time.monotonic() < deadline and server.poll() is None:
            time.sleep(0.2)
        results = [
            *_outcomes(),
            ("the admin served in Portuguese", "Senha" in _page(f"{address}/admin/login/")),
            ("its stylesheet served", ".badge" in _page(f"{address}/static/console/theme.css")),
        ]
        for what, done in results:
            self.stdout.write(f"{'ok    ' if done else 'FAILED'}  {what}")
        if not all(done for _, done in results):
            raise CommandError("The demo did not do all that it should.")


def _outcomes() -> list[tuple[str, bool]]:
    return [*samples.outcomes(), *deadlines.outcomes()]


def _page(url: str) -> str:
    try:
        response = requests.get(url, headers={"Accept-Language": "pt-BR"}, timeout=30)
    except requests.RequestException:
        return ""
    return response.text if response.ok else ""


@contextmanager
def _serving(port: int) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "sta_connector", "serve", "--port", str(port), "--until-stdin-closes"]
    # Leaving the block closes the pipe and waits. The pipe closes even if this process is killed.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True) as server:
        yield server
