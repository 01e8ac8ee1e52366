import argparse
import socket
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from backoffice import commands
from backoffice.cluster import run_cluster
from backoffice.schema import lacks_migrations
from sta_connector.jobs import JOBS
from sta_connector.serving import WebServer, prepare_to_fork, supervise
from sta_connector.watch.watchdog import start_watchdog
from sta_connector.wsgi import application


class Command(commands.Command):
    help = "Run the web server and the workers until SIGTERM or Ctrl-C. It exits non-zero if either dies."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--web-workers", type=int, default=2, help="web processes, of 8 threads each")
        parser.add_argument("--until-stdin-closes", action="store_true", help=argparse.SUPPRESS)

    def handle(self, *args: Any, host: str, port: int, web_workers: int, **options: Any) -> None:
        if lacks_migrations():
            raise CommandError("The database has migrations to apply. Run `migrate` first.")
        if web_workers < 1:
            raise CommandError("--web-workers must be 1 or more.")
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except (OSError, OverflowError) as error:
            raise CommandError(f"{address} cannot be listened on: {error}") from error
        prepare_to_fork()
        web = WebServer(
            application, {"bind": address, "workers": web_workers, "post_worker_init": lambda _: start_watchdog()}
        )
        self.stdout.write(f"Serving {settings.STA_ENVIRONMENT} at http://{address}/admin/")
        self.stdout.flush()
        parts = {"web server": web.run, "cluster": lambda: run_cluster(JOBS)}
        if died := supervise(parts, until_closed=sys.stdin.fileno() if options["until_stdin_closes"] else None):
            raise CommandError(f"The {died} ended, so everything was stopped.")
