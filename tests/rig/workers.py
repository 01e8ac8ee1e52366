"""The real jobs, run on threads of the test's own process. Each `Workers` is a node."""

import threading
from contextlib import ExitStack

from django import db

from backoffice.run import Run
from sta_connector.jobs import JOBS


class Workers(ExitStack):
    def __init__(self, *names, seconds=120):
        super().__init__()
        self._jobs = [job for job in JOBS if job.name in names or not (names or job.daily)]
        self._seconds = seconds
        self._threads = []

    def __enter__(self):
        stopping = threading.Event()
        for job in self._jobs:
            thread = threading.Thread(target=self._run, args=(job, stopping), daemon=True)
            thread.start()
            self._threads.append(thread)
        self.callback(self.wait)
        self.callback(stopping.set)
        return self

    def wait(self):
        """Until every run has ended."""
        for thread in self._threads:
            thread.join(60)
            assert not thread.is_alive(), "A job did not end."

    def _run(self, job, stopping):
        try:
            run = Run(seconds=self._seconds, stopping=stopping)
            job.work(run)
            run.loop()
        finally:
            db.connection.close()
