"""Test a login, for the admin's button and `doctor`. It keeps to what the workers keep to."""

from contextlib import closing
from datetime import datetime

from backoffice.events import event, record
from backoffice.phrases import Refusal, phrase
from staws import budget, health
from staws.accounts import connect, subject_of
from staws.client import StaError
from staws.models import Account


def check_login(*, account: Account, by: str) -> datetime | None:
    """Returns only if STA accepted the login, with STA's clock if the reply showed it."""
    if account.halted_at:
        raise Refusal(phrase("STA refused this password, so it is not tried again. Replace it first."))
    if account.paused_at:
        raise Refusal(phrase("A paused account makes no request. Resume it first."))
    if account.encrypted_next_password:
        raise Refusal(phrase("Its password is being changed at BCB. Try again once that is settled."))
    with closing(connect(account)) as client:
        if not budget.spend(account.institution_id, budget.Purpose.RESUME):
            raise Refusal(phrase("This minute's queries are spent. Try again shortly."))
        # A password that is not known to work is tried by one request at a time, ours or a worker's.
        if not health.claim_probe(account):
            ready, _due, current = health.standings()[account.pk]
            if not ready or current.encrypted_password != account.encrypted_password:
                raise Refusal(phrase("The connector is testing this login itself. The result will show here."))
        record(event("account.tested", subject_of(account), phrase("The login was tested."), by=by))
        try:
            sta_time = client.probe()
        except StaError as error:
            health.request_failed(account, error)
            raise
    health.proved(account)
    return sta_time
