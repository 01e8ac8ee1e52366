"""The course of a round, in a process whose Django is bound to that round's database."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from django.core.management import call_command
from django.db.models import Q

from backoffice import jobs
from backoffice.models import Event
from config_overrides.overrides import change
from outbound.models import OutboundFile
from outbound.statuses import FINISHED
from staws.accounts import add_account
from staws.models import FileType
from tests.chaos.judge import judge_sending
from tests.chaos.people import STUCK, Operator, Submitters, despite_restarts
from tests.chaos.plan import FREE_TYPES, USERS
from tests.chaos.receiving import Receiving
from tests.rig.site import PASSWORD, wait_until

UNSETTLED = ~Q(status__in=FINISHED) | STUCK | ~Q(stop_request="")


class Storm:
    def __init__(self, plan, sim, stack):
        self._plan, self._sim = plan, sim
        call_command("migrate", verbosity=0)
        # Only waits are shortened. The limits and the number of attempts are the defaults.
        waits = {"worker.lease_seconds": plan.lease_seconds, "sta.timeout_seconds": plan.lease_seconds}
        waits |= {"retry.first_delay_seconds": 0.2, "follow.max_seconds": 2, "inbound.poll_seconds": plan.poll_seconds}
        for key, value in waits.items():
            change(key=key, text=str(value), by="operator")
        FileType.objects.filter(name__in=FREE_TYPES).update(ordered=False)
        for user in USERS:
            sim.add_user(user, PASSWORD)
        accounts = [add_account(name=user[10:], user=user, password=PASSWORD, by="operator") for user in USERS]
        self._submitters, self._operator = Submitters(plan, accounts), Operator(plan)
        self._receiving = Receiving(plan, sim, accounts, stack)

    def weather(self, mishaps, *, deadline):
        wait_until(lambda: "upload" in jobs.running(), 60)
        self._faults(self._plan.fault_share)
        self._sim.fail_next("upload", "lose_reply", times=4)  # so that even a small round meets the worst fault
        enough, calm = threading.Event(), threading.Event()
        with ThreadPoolExecutor() as pool:
            try:
                befalling, operating = pool.submit(mishaps.befall, enough), pool.submit(self._operator.work, calm)
                offering = pool.submit(self._receiving.offer)
                self._submitters.work()
                offering.result()
                while despite_restarts(self._share_waiting) > 0.1 and time.monotonic() < deadline - 120:
                    time.sleep(0.5)
                enough.set()
                befalling.result()
            finally:
                enough.set()
                calm.set()
            operating.result()
        self._faults(0)
        while not (despite_restarts(self._settled) or mishaps.exited()) and time.monotonic() < deadline:
            time.sleep(0.5)
        return self._report(mishaps)

    def _faults(self, share):
        shares = dict.fromkeys(["lose_reply", "cut", "html", "error", "ignore_range"], share)
        self._sim.configure(**shares, stall=share / 10)

    def _share_waiting(self):
        waiting = OutboundFile.objects.filter(ticket__isnull=False).count() + self._receiving.waiting()
        return waiting / (self._plan.files + self._plan.inbound)

    def _settled(self):
        self._operator.requeue_stuck()
        # A cancelled file is not settled while STA has its bytes and the follower has yet to learn of it.
        whole = {each["protocol"] for each in self._sim.ledger()["protocols"] if each["finished_at"]}
        still_open = set(OutboundFile.objects.filter(protocol_open=True).values_list("protocol", flat=True))
        return not (whole & still_open or OutboundFile.objects.filter(UNSETTLED).exists() or self._receiving.waiting())

    def _report(self, mishaps):
        ledger, events = self._sim.ledger(), Event.objects
        seen = {
            "faults": ledger["faults"],
            "mishaps": mishaps.seen,
            "operator": self._operator.seen,
            "outcomes": Counter(OutboundFile.objects.values_list("status", flat=True)),
            "on the way": {
                "uploads recovered from a dead worker": events.filter(
                    kind="file.retrying", message__contains="worker stopped"
                ).count(),
                "surprises": events.filter(kind="file.surprise").count(),
                "files received": events.filter(kind="file.received").count(),
            },
            "peaks": {"transfers at once": ledger["peak_transfers"], "queries a minute": ledger["peak_queries"]},
        }
        broken = judge_sending(ledger, self._submitters.acknowledged, self._operator.asked_to_cancel)
        return {"seen": seen, "broken": broken | self._receiving.judge()}
