"""One round: set up, break things while the files move, let them settle, and print the report as JSON."""

import json
import os
import re
import signal
import sys
import tempfile
import time
from contextlib import ExitStack

import django

from staws.simulator import Options, Simulator
from tests.chaos.mishaps import Mishaps
from tests.chaos.plan import Plan
from tests.rig.postgres import Postgres
from tests.rig.site import ROOT, Site

BUG = re.compile(r"^.* ERROR (?!django-q|backoffice\.cluster).*(?:\n(?:Traceback| ).*)*\n(?P<last>.*)", re.MULTILINE)


def play(plan, stack):
    began = time.monotonic()
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="sta-chaos-", delete=not plan.keep))
    if plan.keep:
        print(f"Data and logs: {folder}", file=sys.stderr)
    options = Options(seed=plan.seed, latency=0.02, verdict_seconds=1, silent_seconds=plan.lease_seconds)
    sim = stack.enter_context(Simulator(options))
    postgres = stack.enter_context(Postgres(fsync=False)) if plan.postgres else None
    site = stack.enter_context(Site(folder, sim.url, postgres.url if postgres else "", PYTHONPATH=str(ROOT)))
    os.environ.update(site.env, DJANGO_SETTINGS_MODULE="sta_connector.settings", STA_ENV_FILE=os.devnull)
    django.setup()
    from tests.chaos.storm import Storm  # it needs Django

    storm = Storm(plan, sim, stack)
    mishaps = Mishaps(plan, site, sim, postgres)
    report = storm.weather(mishaps, deadline=began + plan.limit_seconds)
    logs = "".join(log.read_text() for log in site.folder.glob("*.log"))
    report["broken"]["unexpected errors"] = [found["last"] for found in BUG.finditer(logs)] + mishaps.exited()
    return report | {"seconds": round(time.monotonic() - began)}


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the clusters and the database stop too
    with ExitStack() as resources:
        print(json.dumps(play(Plan(**json.loads(sys.argv[1])), resources)))
