"""One attempt at downloading a file. Parts are written in place, and the whole is verified before it counts."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from backoffice import content, quick
from backoffice.events import record
from backoffice.leases import RELEASED, Lease
from backoffice.phrases import Phrase, Refusal, phrase, system_error
from backoffice.run import Interrupted, Run, in_job_thread, transactional
from inbound.callbacks import hand_on
from inbound.models import InboundFile, ProcessedProtocol, Status
from inbound.summary import file_event
from retries.attempts import delay_after
from staws.client import Client, Failure, StaError
from staws.health import ACTIVE
from staws.link import Link
from staws.models import Account
from staws.parts import gaps, move_parts, total

LONGEST_WAIT = 3600


class LeaseLost(Exception):
    pass


class RangeIgnored(Exception):
    pass


class Corrupt(Refusal):
    pass


def download(file: InboundFile, lease: Lease, *, run: Run, link: Link, alone: bool) -> None:
    with contextlib.suppress(LeaseLost):
        try:
            Attempt(file, lease, run, link, alone, file.checksum).receive()
        except Interrupted:
            _write(file, status=Status.QUEUED, download_at=timezone.now(), **RELEASED)
        except Corrupt as error:
            attempt_failed(file, error.why, ranges=[], bytes_received=0)
        except Refusal as error:
            refused = error.status if isinstance(error, StaError) and error.failure is Failure.FILE else None
            if refused == 410:
                _gone(file, error.why)
            elif refused == 403:
                attempt_failed(file, error.why, account_id=_next_login(link.account))
            else:
                attempt_failed(file, error.why)
        except OSError as error:
            attempt_failed(file, phrase("It could not be stored: {why}.", why=system_error(error)))


@dataclass
class Attempt:
    file: InboundFile
    lease: Lease
    run: Run
    link: Link
    alone: bool
    checksum: str

    def receive(self) -> None:
        file = self.file
        content.make_folder(file.path.parent)
        if file.ranges and not file.path.exists():
            raise Corrupt(phrase("The part that had been downloaded is missing."))
        if not content.has_room(file.path.parent, (file.file_size or 0) - file.bytes_received):
            raise Refusal(phrase("The disk is full."))
        # Never truncated on opening: a worker that thaws late must not harm what another has finished.
        self._descriptor = content.private(str(file.path), os.O_WRONLY | os.O_CREAT)
        try:
            content.sync_folder(file.path.parent)
            self._fetch_missing()
        finally:
            os.close(self._descriptor)
        # A listing may lack the hash. Then no part counts as kept, so that some reply has always given it.
        if content.checksum(file.path) != self.checksum:
            raise Corrupt(phrase("What arrived does not match STA's SHA-256."))
        _received(file, self.checksum, file.path.stat().st_size)

    def _fetch_missing(self) -> None:
        if not (size := self.file.file_size):
            self._fetch(None)
            return
        try:
            missing = gaps(size, [range(*ends) for ends in self.file.ranges])
            if missing:
                move_parts(self.run, missing, lambda part: self._fetch(None if len(part) == size else part))
        except RangeIgnored:  # that reply is dropped unread; a proxy that ignores ranges leaves only this way
            self._fetch(None)

    def _carry_on(self) -> None:
        self.lease.check()
        if self.run.ending or (self.alone and not self.file.suspect):
            raise Interrupted

    def _fetch(self, part: range | None) -> None:
        """One part, or with None the whole file."""

        def in_a_slot(_client: Client) -> None:
            with self.link.slots.hold(self.file.pk, self._carry_on) as check_slot:
                self.link.call(lambda client: self._keep(client, part, check_slot), check_link=False)

        self.link.call(in_a_slot)  # the outer call looks into a failure, once the slot is free for others
        os.fsync(self._descriptor)
        if part and self.file.checksum:
            _note_part(self.file, part)

    def _keep(self, client: Client, part: range | None, check_slot: Callable[[], None]) -> None:
        at, stop = (part.start, part.stop) if part else (0, self.file.file_size or None)
        with client.download(self.file.protocol, part=part) as reply:
            if part and not reply.partial:
                raise RangeIgnored
            self.checksum = self.checksum or reply.sha256
            if reply.sha256 != self.checksum:
                raise Corrupt(phrase("STA gives another SHA-256 for it now than when it was listed."))
            for chunk in reply.chunks:
                self.lease.check()
                check_slot()
                if self.run.stopping.is_set():
                    raise Interrupted
                if stop is not None and at + len(chunk) > stop:
                    raise Corrupt(phrase("More bytes arrived than STA had announced."))
                while chunk:
                    written = os.pwrite(self._descriptor, chunk, at)
                    at, chunk = at + written, chunk[written:]
        if stop is None:
            os.ftruncate(self._descriptor, at)
        elif at != stop:
            raise Refusal(phrase("Fewer bytes arrived than STA had announced."))


@in_job_thread
def _next_login(account: Account) -> int:
    """A file belongs to whichever account listed it first, and a sister may have the authorisation that it lacks."""
    sisters = Account.objects.filter(ACTIVE, institution=account.institution_id).values_list("pk", flat=True)
    return min(sisters, key=lambda pk: (pk <= account.pk, pk), default=account.pk)


@transactional
def _write(file: InboundFile, **changes: Any) -> None:
    if not quick.update(InboundFile, {"id": file.pk, "lease_token": file.lease_token}, changes):
        raise LeaseLost
    vars(file).update(changes)


@transactional
def _note_part(file: InboundFile, part: range) -> None:
    size = file.file_size or 0
    have = gaps(size, gaps(size, [part, *(range(*ends) for ends in file.ranges)]))  # merged, so the list stays short
    ranges = [[each.start, each.stop] for each in have]
    _write(file, ranges=ranges, bytes_received=total(have), suspect=False)


@transactional
def attempt_failed(file: InboundFile, why: Phrase, *, crashed: bool = False, **changes: Any) -> None:
    """There is no last attempt: a download is retried for as long as STA offers the file."""
    count, now = file.retry_count + 1, timezone.now()
    changes |= {"retry_count": count, "error": why.dump(), "suspect": crashed, "updated_at": now, **RELEASED}
    _write(file, status=Status.QUEUED, download_at=now + delay_after(count, longest=LONGEST_WAIT), **changes)
    words = phrase("Download attempt {count} failed. {why}", count=count, why=why)
    record(file_event(file, "inbound.retrying", words, retry_count=count))


@transactional
def _gone(file: InboundFile, why: Phrase) -> None:
    _write(file, status=Status.GONE, error=why.dump(), suspect=False, updated_at=timezone.now(), **RELEASED)
    record(file_event(file, "inbound.gone", phrase("STA no longer offers {name}. {why}", name=file, why=why)))


@transactional
def _received(file: InboundFile, checksum: str, size: int) -> None:
    now = timezone.now()
    facts = {"checksum": checksum, "file_size": size, "bytes_received": size, "received_at": now, "updated_at": now}
    _write(file, status=Status.RECEIVED, ranges=[], error=None, suspect=False, **facts, **RELEASED)
    quick.insert([ProcessedProtocol(file.protocol, file.system, file.file_type, now)], ignore_conflicts=True)
    record(file_event(file, "file.received", phrase("{name} was received, and its SHA-256 verified.", name=file)))
    if file.hand_on:
        hand_on([file])
