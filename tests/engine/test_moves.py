"""Any sequence of operators' actions, workers' steps and STA's words keeps a record sound."""

from datetime import timedelta
from itertools import pairwise

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from backoffice.leases import from_now
from backoffice.models import Event
from backoffice.phrases import verbatim
from outbound.moves import Overtaken, amend, move
from outbound.requeue import REQUEUE
from outbound.retry import attempt_failed
from outbound.statuses import AT_STA, FINISHED, IN_LINE, Status, allowed
from outbound.stop import CANCEL, PAUSE
from outbound.verdicts import apply_sta_word, settle_stop, transmitted
from retries.models import RetryItem, State
from retries.operations import DISCARD, RETRY_NOW
from staws import client
from staws.client.results import FINAL, INCOMPLETE
from tests.rig.files import act

WHY = verbatim("why")


class Life(RuleBasedStateMachine):
    def __init__(self, file):
        super().__init__()
        self.file = file
        self.histories = {}  # STA's side: the states of each protocol
        self.told = set()  # the protocols of which the record has been told that STA has every byte

    @property
    def history(self):
        return self.histories.get(self.file.protocol)

    def sta_has_it(self):
        return any(state.code == 10 for state in self.history or ())

    def sta_moves(self, code, hours=0):
        self.history.append(client.State(code, timezone.now() + timedelta(hours=hours), "", ""))

    @rule(operation=st.sampled_from([PAUSE, CANCEL, REQUEUE]))
    def operator_acts(self, operation):
        act(operation, self.file)

    @precondition(lambda self: self.file.status in {Status.RETRYING, Status.FAILED})
    @rule(operation=st.sampled_from([RETRY_NOW, DISCARD]))
    def operator_acts_on_the_retry(self, operation):
        act(operation, *RetryItem.objects.all())

    @precondition(lambda self: self.file.status == Status.PENDING and not self.file.stop_request)
    @rule(gets_protocol=st.booleans())
    def worker_claims(self, gets_protocol):
        move(self.file, Status.UPLOADING, WHY, lease_token="token", lease_expires_at=from_now(30))
        if gets_protocol and not self.file.protocol:
            # A new protocol is safe only if no earlier one can still become a filing.
            assert all(history[-1].code in {45, 55} for history in self.histories.values())
            amend(self.file, protocol=str(len(self.histories) + 1), protocol_open=True, follow_at=timezone.now())
            self.histories[self.file.protocol] = []
            self.sta_moves(1)

    @precondition(lambda self: self.file.status == Status.UPLOADING)
    @rule(crashed=st.booleans())
    def attempt_ends(self, crashed):
        if self.sta_has_it() and not crashed:
            transmitted(self.file)
            self.told.add(self.file.protocol)
        else:
            attempt_failed(self.file, WHY, crashed=crashed)

    @precondition(lambda self: self.history and self.history[-1].code in INCOMPLETE)
    @rule(change=st.sampled_from([(10, 0), (10, 0), (45, 0), (45, 49)]))
    def last_byte_arrives_or_protocol_dies(self, change):
        self.sta_moves(*change)

    @precondition(lambda self: self.sta_has_it() and self.history[-1].code not in FINAL)
    @rule(code=st.sampled_from([15, 20, 98, 123, *sorted(FINAL)]))
    def sta_goes_on(self, code):
        self.sta_moves(code)

    @precondition(lambda self: self.history and self.file.follow_at)
    @rule()
    def follower_asks(self):
        file, history = self.file, tuple(self.history)
        if self.sta_has_it():
            self.told.add(file.protocol)
        blank = dict.fromkeys(["sender", "recipient", "size", "available_at"])
        blank |= dict.fromkeys(["file_type", "document_code", "origin", "name", "sha256", "note"], "")
        apply_sta_word(file, client.StaFile(file.protocol, current=history[-1], history=history, responses=(), **blank))
        if file.stop_request and not file.lease_token:
            settle_stop(file)

    @invariant()
    def record_is_sound(self):
        file = self.file
        file.refresh_from_db()
        assert (file.ticket is not None) == (file.status in IN_LINE)
        assert (file.completed_at is not None) == (file.status in FINISHED)
        assert bool(file.lease_token) == (file.status == Status.UPLOADING)
        assert bool(file.cause) == (file.status == Status.FAILED)
        assert RetryItem.objects.filter(state=State.WAITING).count() == (file.status == Status.RETRYING)
        assert file.follow_at or not file.protocol_open
        assert file.protocol_open or not file.stop_request

    @invariant()
    def status_is_true(self):
        file = self.file
        file.refresh_from_db()
        assert file.status not in AT_STA or self.sta_has_it()
        assert file.status != Status.COMPLETED or self.history[-1].code in {35, 97}
        assert file.protocol not in self.told or file.status in {*AT_STA, Status.FAILED}
        assert file.protocol_open or not self.history or self.history[-1].code in FINAL

    @invariant()
    def every_move_is_allowed_and_on_record(self):
        statuses = [
            data["status"]
            for data in Event.objects.filter(subject=self.file.pk).order_by("id").values_list("data", flat=True)
        ]
        assert all(a == b or allowed(a, b, on_sta_word=True) for a, b in pairwise(statuses))
        self.file.refresh_from_db()
        assert statuses[-1] == self.file.status


@pytest.mark.once
def test_every_life_of_a_file_is_sound(queue):
    file = queue()

    class Isolated(Life):
        def __init__(self):
            self._savepoint = transaction.atomic()
            self._savepoint.__enter__()
            file.refresh_from_db()
            super().__init__(file)

        def teardown(self):
            transaction.set_rollback(True)
            self._savepoint.__exit__(None, None, None)

    run_state_machine_as_test(Isolated, settings=settings(max_examples=30, stateful_step_count=25))


def test_a_move_from_a_stale_reading_writes_nothing(queue):
    stale = queue()
    act(PAUSE, type(stale).objects.get())
    events = Event.objects.count()
    with pytest.raises(Overtaken):
        move(stale, Status.UPLOADING, WHY)
    assert (type(stale).objects.get().status, Event.objects.count()) == (Status.PAUSED, events)


def test_a_move_that_the_table_lacks_is_refused(queue):
    with pytest.raises(ValueError, match="pending to completed"):
        move(queue(), Status.COMPLETED, WHY)
