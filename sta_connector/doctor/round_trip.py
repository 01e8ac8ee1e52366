"""BCB's own end-to-end test: an ARQTEST comes back under a new protocol. It goes through the running workers."""

import secrets
import time
from datetime import timedelta

from django.utils import timezone

from backoffice.operations import perform
from inbound.mailboxes import scan_again
from inbound.models import InboundFile
from inbound.models import Status as InboundStatus
from inbound.operations import FETCH
from inbound.preview import preview
from outbound.intake import Source
from outbound.statuses import STOPPED
from outbound.submit import Submission, submit
from sta_connector.doctor.checks import Finding
from staws.models import Account

CHECK, TYPE = "round trip", "ARQTEST"


def round_trip(account: Account, *, by: str, seconds: float) -> Finding:
    if account.halted_at or account.paused_at:
        return Finding(CHECK, f"Not tried: account {account} is {account.state}.", "Mend its login first.")
    text, began = f"STA Connector round trip {secrets.token_hex(16)}", timezone.now()
    source = Source(f"doctor-{began:%Y%m%d-%H%M%S}.txt", [text.encode()])
    [receipt] = submit([source], Submission(account=account, file_type=TYPE, by=by))
    if not (sent := receipt.file):
        return Finding(CHECK, str(receipt.refusal), "Mend that, and try again.")
    # STA may not say which protocol an echo answers, so any test file that appears from now on may be ours.
    echoes = InboundFile.objects.filter(
        file_type=TYPE, account__institution=account.institution_id, available_at__gte=began - timedelta(minutes=2)
    )
    deadline, hurried = time.monotonic() + seconds, False
    while time.monotonic() < deadline:
        sent.refresh_from_db()
        if sent.status in STOPPED:
            return Finding(CHECK, f"The test file is {sent.status}. {sent.last_error}", "See its page in the admin.")
        if sent.sta_code and not hurried:
            hurried = True
            scan_again(account, began)
        for echo in echoes.filter(origin__in=["", sent.protocol], describe_at=None):
            if echo.status == InboundStatus.WAITING:
                perform(FETCH, ids=[echo.pk], by=by, reason="doctor --round-trip")
            elif echo.status == InboundStatus.RECEIVED:
                if [piece.text for piece in preview(echo.path)] == [text]:
                    return Finding(
                        CHECK, f"protocol {sent.protocol} came back as {echo.protocol}, with the same content"
                    )
                if echo.origin:
                    return Finding(
                        CHECK, f"Protocol {echo.protocol} has other content.", "Look for a proxy that alters bodies."
                    )
        time.sleep(0.25)
    found = f"Nothing came back in {seconds:g} s. The test file is {sent.status}."
    return Finding(CHECK, found, "Mend the failures above, or wait longer with --seconds.")
