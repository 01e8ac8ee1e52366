import io
import itertools
import logging
import os

import hypothesis
import pytest
from django.core.management import call_command

from backoffice.run import Run
from config_overrides.overrides import change
from config_overrides.setting import forget_cached
from outbound.intake import Source
from outbound.submit import Submission, submit
from staws import health
from staws.accounts import add_account
from staws.link import Links
from staws.simulator import Options, Simulator
from tests.rig.postgres import new_database
from tests.rig.site import PASSWORD, USER, Site

JOB_LOGGERS = ("backoffice.", "sta_connector.")

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
hypothesis.settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_collection_modifyitems(config, items):
    """The PostgreSQL pass repeats only what depends on the database."""
    on_postgres = bool(os.environ.get("TEST_DATABASE_URL"))

    def wanted(item):
        if not on_postgres:
            return not item.get_closest_marker("postgres")
        uses = {"db", "transactional_db", "site"} & set(item.fixturenames) or item.get_closest_marker("django_db")
        return item.get_closest_marker("postgres") or (uses and not item.get_closest_marker("once"))

    items[:] = filter(wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def _isolated(settings, tmp_path_factory, caplog):
    settings.STA_DATA_DIR = tmp_path_factory.mktemp("data")
    forget_cached()
    yield
    # A job survives its own bugs, so they would otherwise pass unseen.
    bugs = [r for r in caplog.get_records("call") if r.levelno >= logging.ERROR and r.name.startswith(JOB_LOGGERS)]
    assert not bugs, [logging.Formatter().format(record) for record in bugs]


@pytest.fixture
def sim(settings):
    with Simulator(Options(verdict_seconds=0)) as simulator:
        simulator.add_user(USER, PASSWORD)
        settings.STA_URL, settings.STA_PASSWORD_URL = simulator.url, simulator.password_url
        yield simulator


@pytest.fixture
def account(db):
    return add_account(name="main", user=USER, password=PASSWORD, by="test")


@pytest.fixture
def live(transactional_db, sim, account, configure):
    """For tests that run `Workers`: committed rows, a simulator, an account and short waits."""
    configure({"retry.first_delay_seconds": 0.05, "follow.max_seconds": 1, "inbound.poll_seconds": 0.2})
    return sim


@pytest.fixture
def configure(db):
    def apply(values):
        for key, value in values.items():
            change(key=key, text=str(value), by="test")

    return apply


@pytest.fixture
def queue(account):
    """Submit one file, with content of its own unless given, and return its record."""
    numbers = itertools.count()

    def one(name="file.xml", content=None, **terms):
        content = content or f"content {next(numbers)} of {name}".encode()
        submission = Submission(**{"account": account, "file_type": "ACOS010", "by": "submitter", **terms})
        [receipt] = submit([Source(name, [content], len(content))], submission)
        assert receipt.file, str(receipt.refusal)
        return receipt.file

    return one


@pytest.fixture
def command(db):
    """Run a command in this process, and return what it printed."""

    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=output)
        return output.getvalue()

    return run


@pytest.fixture
def site(tmp_path, sim):
    """A separate installation, migrated and with an account, for tests that start real processes."""
    server = os.environ.get("TEST_DATABASE_URL")
    with Site(tmp_path / "site", sim.url, new_database(server) if server else "") as installation:
        yield installation.set_up()


@pytest.fixture
def claims(account, monkeypatch):
    """Links on which work is claimed and never ends, as with files that are very large."""
    health.proved(account)
    run = Run(seconds=60)
    monkeypatch.setattr(run, "spawn", lambda work, then: None)
    return Links(run)
