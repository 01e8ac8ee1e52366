"""One attempt at sending a file.

STA has no idempotency key, but it acts on a protocol only once it has every byte. So the protocol is committed
before the first byte, and after any doubt the gaps go to that same protocol.
"""

import contextlib
import hashlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from django.utils import timezone

from backoffice import content
from backoffice.events import record
from backoffice.leases import Lease
from backoffice.phrases import Phrase, phrase, system_error
from backoffice.run import Interrupted, Run, in_job_thread, transactional
from outbound import by_hand
from outbound.lines import Turn
from outbound.models import OutboundFile
from outbound.moves import Overtaken, amend, fail, file_event, move
from outbound.retry import attempt_failed
from outbound.statuses import Cause, Status
from outbound.verdicts import apply_sta_word, transmitted
from staws.budget import Purpose
from staws.client import Client, Failure, Party, StaError
from staws.describe import describe
from staws.link import Link
from staws.parts import gaps, move_parts, total


def send(file: OutboundFile, lease: Lease, *, run: Run, link: Link, turn: Turn, alone: bool) -> None:
    attempt = Attempt(file, lease, run, link, alone=alone)
    with contextlib.suppress(Overtaken):
        try:
            if damage := attempt.damage():
                attempt.write(lambda: fail(file, Cause.CONTENT, damage))
                return
            by_hand.check_line(file, turn, link)
            attempt.transmit()
        except Interrupted:
            attempt.write(lambda: _hand_over(file))
        except StaError as error:
            why = error.why
            if error.failure is Failure.FILE and not file.protocol:
                attempt.write(lambda: fail(file, Cause.REFUSED, why))
            else:
                attempt.write(lambda: attempt_failed(file, why))


class Attempt:
    def __init__(self, file: OutboundFile, lease: Lease, run: Run, link: Link, *, alone: bool) -> None:
        self.file, self.lease, self.run, self.link, self.alone = file, lease, run, link, alone
        self._bytes_before, self._failures_before = file.bytes_sent, file.retry_count
        self._in_flight: dict[range, int] = {}
        self._shown_at = time.monotonic()

    def damage(self) -> Phrase | None:
        digest = hashlib.sha256()
        try:
            for chunk in self._read(range(self.file.path.stat().st_size)):
                digest.update(chunk)
        except FileNotFoundError:
            return phrase("The stored content is missing.")
        except OSError as error:
            return phrase("The stored content cannot be read: {why}.", why=system_error(error))
        if digest.hexdigest() != self.file.checksum:
            return phrase("The stored content no longer matches its checksum.")
        return None

    def transmit(self) -> None:
        missing = self._ask_what_is_missing() if self.file.protocol else self._get_protocol()
        while missing:
            try:
                move_parts(self.run, missing, self._send_part)
                break
            except StaError as error:
                # An error on a PUT, whatever its status, is only doubt.
                before, missing = total(missing), self._ask_what_is_missing()
                if total(missing) >= before:
                    self._ask_state_after(error)
                    raise
        self.write(lambda: transmitted(self.file))

    @transactional
    def write(self, change: Callable[[], object]) -> None:
        """Raises Overtaken if the lease is no longer ours."""
        try:
            change()
        except Overtaken:
            # An operator's request changes the row but leaves the lease.
            ours = OutboundFile.objects.filter(pk=self.file.pk, lease_token=self.lease.token)
            if (current := ours.select_for_update().values("stop_request", "request").first()) is None:
                raise
            vars(self.file).update(current)
            change()

    def _carry_on(self) -> None:
        """Between parts."""
        self.lease.check()
        # A file that has made progress alone is no poison, and goes back among the others.
        if self.lease.recalled or self.file.stop_request or self.run.ending or (self.alone and not self.file.suspect):
            raise Interrupted

    def _get_protocol(self) -> list[range]:
        file = self.file
        self._carry_on()
        protocol = self.link.call(
            lambda client: client.request_protocol(
                file_type=file.file_type,
                sha256=file.checksum,
                size=file.file_size,
                name=file.file_name,
                note=file.note,
                recipients=[Party(**each) for each in file.recipients or ()],
            )
        )
        self.write(lambda: _commit_protocol(file, protocol))
        return [range(file.file_size)]

    def _ask_what_is_missing(self) -> list[range]:
        file = self.file
        try:
            position = self.link.query(Purpose.RESUME, lambda client: client.position(file.protocol))
        except StaError as error:
            self._ask_state_after(error)
            raise
        if position.finished:
            self._ask_state()  # it may say that of a cancelled protocol too
            return []
        missing = gaps(file.file_size, position.received) or [range(file.file_size)]
        self.write(lambda: self._note_progress(file.file_size - total(missing)))
        return missing

    def _ask_state_after(self, error: StaError) -> None:
        """STA's answers for a dead protocol are undocumented, so any refusal is a reason to ask for its state."""
        if error.failure is Failure.FILE or error.status in {404, 410}:
            self._ask_state()

    def _ask_state(self) -> None:
        """Raises Overtaken if STA's word ends the attempt."""
        file = self.file
        if found := describe(self.link, Purpose.RESUME, [file.protocol]).files.get(file.protocol):
            self.write(lambda: apply_sta_word(file, found, follow_at=timezone.now()))
        if file.status != Status.UPLOADING:
            raise Overtaken

    def _read(self, part: range) -> Iterator[bytes]:
        for chunk in content.read(self.file.path, part.start, part.stop):
            self.lease.check()
            if self.run.stopping.is_set():
                raise Interrupted
            yield chunk

    def _send_part(self, part: range) -> None:
        file = self.file
        with self.link.slots.hold(file.pk, self._carry_on) as check_slot:

            def chunks() -> Iterator[bytes]:
                for chunk in self._read(part):
                    check_slot()
                    yield chunk
                    self._show_progress(part, len(chunk))

            request = partial(Client.upload, protocol=file.protocol, chunks=chunks(), size=file.file_size, part=part)
            try:
                self.link.call(request, check_link=False)
            finally:
                self._in_flight.pop(part, None)
        if len(part) < file.file_size:
            self.write(lambda: self._note_progress(file.bytes_sent + len(part)))

    def _show_progress(self, part: range, more: int) -> None:
        """On a slow link the parts all end together, minutes after they began."""
        self._in_flight[part] = self._in_flight.get(part, 0) + more
        if time.monotonic() - self._shown_at > 1:
            self._shown_at = time.monotonic()
            ours = OutboundFile.objects.filter(pk=self.file.pk, lease_token=self.lease.token)
            in_job_thread(lambda: ours.update(bytes_in_flight=self._moving()))()

    def _moving(self) -> int:
        return sum(self._in_flight.copy().values())

    def _note_progress(self, bytes_sent: int) -> None:
        """Bytes that STA acknowledged and then lost are no progress, or such a file would never run out of attempts."""
        if bytes_sent > self._bytes_before:
            amend(self.file, bytes_sent=bytes_sent, bytes_in_flight=self._moving(), retry_count=0, suspect=False)
        elif bytes_sent != self.file.bytes_sent:
            amend(self.file, bytes_sent=bytes_sent, retry_count=self._failures_before)


def _commit_protocol(file: OutboundFile, protocol: str) -> None:
    now = timezone.now()
    amend(file, protocol=protocol, protocol_at=now, protocol_open=True, follow_at=now + timedelta(seconds=30))
    record(file_event(file, "protocol", phrase("STA gave protocol {protocol}.", protocol=protocol)))


def _hand_over(file: OutboundFile) -> None:
    soon: dict[str, Any] = {"follow_at": timezone.now()} if file.stop_request else {}
    move(file, Status.PENDING, phrase("The upload was put off, at no cost in attempts."), kind="put_off", **soon)
