from typing import Any

from django.conf import settings
from django.urls import get_resolver

from backoffice import commands
from backoffice.cluster import run_cluster
from sta_connector.jobs import JOBS


class Command(commands.Command):
    help = "Run the workers until SIGTERM or Ctrl-C."

    def handle(self, *args: Any, **options: Any) -> None:
        get_resolver().url_patterns  # noqa: B018 (loaded before the fork, so that the workers share it)
        self.stdout.write(f"The workers are starting in {settings.STA_ENVIRONMENT}.")
        self.stdout.flush()
        run_cluster(JOBS)
