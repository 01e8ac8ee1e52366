"""Those who submit files, and an operator who pauses, cancels and requeues them at random."""

import hashlib
import random
import time
from collections import Counter

from django import db
from django.db.models import Q

from backoffice.operations import perform
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.requeue import REQUEUE
from outbound.statuses import IN_LINE, Cause, Status
from outbound.stop import CANCEL, PAUSE
from outbound.submit import Submission, submit
from tests.chaos.plan import FREE_TYPES, ORDERED_TYPES

KIB, MIB = 1024, 1024 * 1024
SIZES = {(100, 8 * KIB): 90, (8 * KIB, MIB): 8, (2 * MIB, 12 * MIB): 2}
WORDS = {"file": 94, "reject": 2, "inconsistent": 1, "noverdict": 1, "flaky": 2}
STUCK = Q(status=Status.PAUSED) | Q(status=Status.FAILED, cause=Cause.ATTEMPTS)
REGRETTED = Q(status=Status.CANCELLED, checksum__lt="8")  # half of them; the rest stay cancelled


def despite_restarts(action):
    while True:
        try:
            return action()
        except db.OperationalError, db.InterfaceError:
            db.connection.close()
            time.sleep(0.2)


class Submitters:
    def __init__(self, plan, accounts):
        self.acknowledged = {}  # SHA-256 by id
        self._plan, self._accounts, self._random = plan, accounts, random.Random(plan.seed)

    def work(self):
        began, count = time.monotonic(), 0
        while count < self._plan.files:
            batch = range(count, min(count + self._random.randint(1, 1 + self._plan.files // 40), self._plan.files))
            self._submit(dict(map(self._file, batch)))
            count = batch.stop
            time.sleep(max(0, began + self._plan.submit_seconds * count / self._plan.files - time.monotonic()))

    def _file(self, number):
        [size], [word] = (self._random.choices(list(each), each.values()) for each in (SIZES, WORDS))
        if word == "flaky" and self._plan.sabotage:
            word = "file"  # each new protocol's first PUT would fail, so it could never arrive
        return f"{word}-{number}.bin", self._random.randbytes(self._random.randint(*size))

    def _submit(self, files):
        """The key makes it safe to repeat a submission that a restart left unconfirmed."""
        file_type = self._random.choice(ORDERED_TYPES + FREE_TYPES * 2)
        terms = Submission(account=self._random.choice(self._accounts), file_type=file_type, by="submitter")

        def attempt():
            sources = [Source(name, [content], len(content), key=name) for name, content in files.items()]
            for receipt in submit(sources, terms):
                if receipt.file:
                    self.acknowledged[receipt.file.pk] = hashlib.sha256(files.pop(receipt.name)).hexdigest()
                else:
                    assert "database" in str(receipt.refusal), receipt.refusal
            if files:
                raise db.OperationalError

        despite_restarts(attempt)


class Operator:
    def __init__(self, plan):
        self.seen, self.asked_to_cancel = Counter(), set()
        self._random = random.Random(plan.seed)

    def work(self, enough):
        while not enough.wait(0.3):
            despite_restarts(self._act)

    def requeue_stuck(self):
        self._perform(REQUEUE, OutboundFile.objects.filter(STUCK), most=500)

    def _act(self):
        files = OutboundFile.objects
        under_way = files.filter(status__in=self._random.choice([IN_LINE, [Status.UPLOADING, Status.RETRYING]]))
        operation, rows = self._random.choice(
            [
                (PAUSE, under_way),
                (CANCEL, under_way),
                (REQUEUE, files.filter(STUCK)),
                (REQUEUE, files.filter(Q(status=Status.RETRYING) | REGRETTED)),
            ]
        )
        self._perform(operation, rows, most=1)

    def _perform(self, operation, rows, *, most):
        ids = sorted(rows.values_list("pk", flat=True))
        ids = self._random.sample(ids, min(most, len(ids)))
        if operation is CANCEL:
            self.asked_to_cancel.update(ids)
        self.seen[operation.name] += perform(operation, ids=ids, by="operator").done
