from typing import Any

from django.conf import settings

from backoffice import commands
from backoffice.cluster import run_cluster
from sta_connector.jobs import JOBS
from sta_connector.serving import prepare_to_fork


class Command(commands.Command):
    help = "Run the workers until SIGTERM or Ctrl-C."

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_to_fork()
        self.stdout.write(f"The workers are starting in {settings.STA_ENVIRONMENT}.")
        self.stdout.flush()
        run_cluster(JOBS)
