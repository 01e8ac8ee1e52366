"""The way that jobs reach STA. It keeps to the shared limits, and decides when a failure is not the file's."""

import contextlib
import re
import threading
import time
from collections.abc import Callable
from functools import partial

from backoffice.phrases import Phrase, Refusal
from backoffice.run import Interrupted, Run, in_job_thread
from config_overrides.catalog import TIMEOUT_SECONDS
from staws import budget, health
from staws.accounts import connect
from staws.budget import Purpose
from staws.client import Client, Failure, StaError
from staws.models import Account
from staws.slots import Slots

# How stale our view of an account may be when a request starts. It bounds how late a halt on another node is seen.
STALE_SECONDS = 0.1


class Link:
    """One account's. Its calls raise Interrupted where the link or the login is at fault, and else StaError."""

    def __init__(self, links: Links, account: Account, slots: Slots) -> None:
        self.account, self.slots, self.ready = account, slots, False
        self.timeout = TIMEOUT_SECONDS()
        self._links, self._client = links, connect(account)
        self._answered = self._noted = float("-inf")  # when the last request that worked began; when that was stored
        self._probing = threading.Lock()
        self._plain_refusals: set[str] = set()  # STA's words that have proved not to be about the login
        self.refusal: Phrase | None = None  # why STA refused the login

    def call[R](self, request: Callable[[Client], R], *, check_link: bool = True) -> R:
        """Without `check_link` an error proves nothing, and the caller must follow it with another request."""
        self._check_ready()
        try:
            return self._request(request)
        except StaError as error:
            if check_link:
                self._rule_out_the_link(error)
            raise

    def query[R](self, purpose: Purpose, request: Callable[[Client], R]) -> R:
        self._spend(purpose)
        return self.call(request)

    def probe(self) -> None:
        """Prove a login, or see whether an outage is over. One node does it for all."""
        if health.claim_probe(self.account):
            while not budget.spend(self.account.institution_id, Purpose.RESUME):
                self._pause()
                if not self._links.is_current(self):
                    return
            self._probe()
            health.proved(self.account)
            self._links.refresh(force=True)

    def _check_ready(self) -> None:
        self._links.refresh()
        if not self.ready:
            raise Interrupted

    def _pause(self) -> None:
        if self._links.run.ending or self._links.run.stopping.wait(0.5):
            raise Interrupted

    def _spend(self, purpose: Purpose) -> None:
        self._check_ready()
        while not budget.spend(self.account.institution_id, purpose):
            self._pause()
            self._check_ready()

    def _request[R](self, request: Callable[[Client], R]) -> R:
        began = time.monotonic()
        try:
            result = request(self._client)
        except StaError as error:
            if error.failure in {Failure.LOGIN, Failure.LINK}:
                self._stop(error)
            raise
        self._answered = max(self._answered, began)
        if began - self._noted > 10:
            self._noted = began
            health.still_works(self.account)
        return result

    def _rule_out_the_link(self, error: StaError) -> None:
        """A refusal is an answer, but an expired password may look like one, so each new wording is checked once."""
        wording = re.sub(r"\d+", "", error.description) if error.failure is Failure.FILE else None
        if wording not in self._plain_refusals:
            self._confirm(since=time.monotonic())
            if wording is not None:
                self._plain_refusals.add(wording)

    def _confirm(self, *, since: float) -> None:
        """Returns only if STA has answered some request that began after `since`."""
        with self._probing:
            if self._answered < since:
                time.sleep(max(0, since + 0.2 - time.monotonic()))  # other work may answer this for free
            if self._answered < since:
                self._spend(Purpose.RESUME)
                self._check_ready()
                self._probe()

    def _probe(self) -> None:
        try:
            self._request(Client.probe)
        except StaError as error:
            self._stop(error)

    def _stop(self, error: StaError) -> None:
        if health.refuses_login(error):  # noted here first, since the database may be away
            self.refusal = error.why
        self.ready = False
        health.request_failed(self.account, error)
        self._links.refresh(force=True)
        raise Interrupted from error


class Links:
    """A run's links, kept in step with the accounts."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._links: dict[int, Link] = {}
        self._slots: dict[str, Slots] = {}
        self._probes: set[int] = set()
        self._fresh_until = 0.0
        # While work waits on the network anyway, so that its next request need not wait for this.
        run.every(STALE_SECONDS * 0.8, lambda: self.refresh(force=True) if run.busy else None)

    def ready(self) -> dict[int, Link]:
        """By account id."""
        self.refresh()
        return {pk: link for pk, link in self._links.items() if link.ready}

    def is_current(self, link: Link) -> bool:
        self.refresh()
        return self._links[link.account.pk] is link and not (link.account.paused_at or link.account.halted_at)

    def refresh(self, *, force: bool = False) -> None:
        if force or time.monotonic() > self._fresh_until:
            self._load(force=force)

    @in_job_thread
    def _load(self, *, force: bool) -> None:
        if not force and time.monotonic() <= self._fresh_until:
            return
        for pk, (ready, probe_due, account) in health.standings().items():
            with contextlib.suppress(Refusal):  # a password that this node cannot decrypt; another node may
                link = self._link(account)
                link.account, link.ready = account, ready and not link.refusal
                if link.refusal and not account.halted_at:  # the database may have been away at the time
                    health.halt(account, link.refusal)
                elif probe_due and pk not in self._probes and not self.run.ending:
                    self._probes.add(pk)
                    self.run.spawn(link.probe, then=partial(self._probes.discard, pk))
        self._fresh_until = time.monotonic() + STALE_SECONDS

    def _link(self, account: Account) -> Link:
        link = self._links.get(account.pk)
        if link:
            if link.account.encrypted_password == account.encrypted_password and link.timeout == TIMEOUT_SECONDS():
                return link
            link.ready = False
        if account.institution_id not in self._slots:
            self._slots[account.institution_id] = Slots(self.run, account.institution_id)
        link = self._links[account.pk] = Link(self, account, self._slots[account.institution_id])
        return link
