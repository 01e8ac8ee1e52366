"""Conditions of the installation itself."""

import shutil
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings

from backoffice.alerts import Trouble, sync_alerts
from backoffice.jobs import SILENT_SECONDS, Job, running
from backoffice.models import Heartbeat
from backoffice.phrases import phrase
from backoffice.reminders import renew
from config_overrides.catalog import FREE_DISK_MIB
from staws.parts import MIB


def free_mib() -> int:
    return shutil.disk_usage(settings.STA_DATA_DIR).free // MIB


def watch_disk() -> None:
    words = phrase("The disk of the data folder has less than {limit} MiB free.", limit=FREE_DISK_MIB())
    free, limit = free_mib(), FREE_DISK_MIB()
    if not limit <= free < 1.1 * limit:  # in between nothing changes, so hovering at the limit is one alert
        sync_alerts("disk.low", {"": Trouble(words)} if free < limit else {})


def stopped_jobs(jobs: Sequence[Job]) -> list[str]:
    alive = running()
    return [job.name for job in jobs if not job.daily and job.name not in alive]


def watch_jobs(jobs: Sequence[Job]) -> list[str]:
    stopped = stopped_jobs(jobs)
    words = phrase("No node is running these jobs: {names}. Their work is waiting.", names=", ".join(stopped))
    sync_alerts("jobs.stopped", {"": Trouble(words)} if stopped else {})
    beats = Heartbeat.objects.filter(job__in=stopped).values_list("beat_at", flat=True)
    if last := max(beats, default=None):
        renew("jobs.stopped", "", news_at=last + timedelta(seconds=SILENT_SECONDS))
    return stopped
