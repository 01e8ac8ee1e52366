import itertools
import time as clock_of_host
from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.db import transaction

from backoffice.models import Alert
from deadlines.rules import Rule, add_deadline
from deadlines.standing import standing_of
from deadlines.watch import watch_deadlines
from outbound.adopt import adopt
from outbound.intake import Source
from outbound.submit import Submission, submit
from outbound.verdicts import apply_sta_word
from staws.accounts import connect
from staws.simulator import Options, Simulator
from tests.rig.site import PASSWORD, USER

# Due on 5 February 2027, a Friday, for January.
MONTHLY = {"name": "Balancete", "schedule": "day", "number": 5, "shift": "later", "lag": 1}
MONTHLY |= {"time": time(18), "warn_hours": 24}


@pytest.fixture(autouse=True)
def clock(settings):
    """Set the time, in Brasília, on a host whose own zone is UTC."""

    def move(text):
        traveller.move_to(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("America/Sao_Paulo")).timestamp())

    # Given a zone, time-machine sets the host's too.
    with time_machine.travel(datetime(2027, 1, 20, 15, tzinfo=UTC).astimezone(ZoneInfo("UTC"))) as traveller:
        assert clock_of_host.localtime().tm_gmtoff == 0
        yield move


@pytest.fixture
def rule():
    return lambda **changes: Rule(**MONTHLY | changes)


@pytest.fixture
def owe(account, rule):
    def add(*, account=account, file_type="4010", starts_on=None, **changes):
        return add_deadline(account=account, file_type=file_type, rule=rule(**changes), starts_on=starts_on, by="admin")

    return add


@pytest.fixture
def monthly(owe):
    return owe()


@pytest.fixture
def state():
    return lambda deadline, period="2027-01": standing_of(deadline.occurrences.get(period=period)).state


@pytest.fixture
def alerts(db):
    """The kinds of alert that are open after the chore has run."""

    def watch():
        watch_deadlines()
        kinds = Alert.objects.open().filter(kind__startswith="deadline.").values_list("kind", flat=True)
        return sorted(kind.removeprefix("deadline.") for kind in kinds)

    return watch


@pytest.fixture
def together(account):
    numbers = itertools.count()

    def queue(count=2, period="2027-01"):
        sources = [Source(f"part{part}.xml", [f"part {next(numbers)}".encode()]) for part in range(count)]
        terms = Submission(account=account, file_type="ACOS010", period=period, together=True, by="submitter")
        return [receipt.file for receipt in submit(sources, terms)]

    return queue


@pytest.fixture
def sta(settings, account):
    """Take a file to a state at the simulator, and apply what it then says as a worker would, but without waiting."""

    def reach(file, code=35):
        file.refresh_from_db()
        protocol = file.protocol or sim.file_by_hand(USER, file.path.read_bytes(), file_type=file.file_type, name="x")
        sim.set_state(protocol, code)
        [found] = connect(account).files([protocol])
        with transaction.atomic():
            apply_sta_word(file, found) if file.protocol else adopt(file, found, None)
        clock_of_host.sleep(0.002)  # STA's times are in milliseconds
        return file

    with Simulator(Options(verdict_seconds=10**9, password_days=10**4)) as sim:
        sim.add_user(USER, PASSWORD)
        settings.STA_URL = sim.url
        yield reach
