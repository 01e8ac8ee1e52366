"""Conditions of the installation itself."""

import shutil
from collections.abc import Sequence

from django.conf import settings

from backoffice.alerts import Trouble, sync_alerts
from backoffice.jobs import Job, running
from backoffice.phrases import phrase
from config_overrides.catalog import FREE_DISK_MIB

MIB = 1024 * 1024


def free_mib() -> int:
    return shutil.disk_usage(settings.STA_DATA_DIR).free // MIB


def watch_disk() -> None:
    words = phrase("The disk of the data folder has less than {limit} MiB free.", limit=FREE_DISK_MIB())
    sync_alerts("disk.low", {"": Trouble(words)} if free_mib() < FREE_DISK_MIB() else {})


def stopped_jobs(jobs: Sequence[Job]) -> list[str]:
    alive = running()
    return [job.name for job in jobs if not job.daily and job.name not in alive]


def watch_jobs(jobs: Sequence[Job]) -> list[str]:
    stopped = stopped_jobs(jobs)
    words = phrase("No node is running these jobs: {names}. Their work is waiting.", names=", ".join(stopped))
    sync_alerts("jobs.stopped", {"": Trouble(words)} if stopped else {})
    return stopped
