"""What each file costs in queries, on the paths that run for every one."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from backoffice import quick
from backoffice.operations import perform
from backoffice.ordering import first
from backoffice.phrases import verbatim
from backoffice.run import Run
from config_overrides import setting
from inbound.models import InboundFile
from inbound.receive import Downloader
from outbound import dispatch
from outbound.follow import Follower
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.moves import move
from outbound.requeue import REQUEUE
from outbound.statuses import Status
from outbound.stop import PAUSE
from outbound.submit import Submission, submit
from outbound.verdicts import transmitted
from staws import health, link
from tests.rig.files import reaches
from tests.rig.site import INSTITUTION

WHY = verbatim("why")


def test_submitting_costs_the_same_for_one_file_as_for_a_filing_of_fifty(queue, account, django_assert_max_num_queries):
    queue()
    sources = [Source(f"{number}.xml", [str(number).encode()]) for number in range(50)]
    with django_assert_max_num_queries(12):
        assert len(list(submit(sources, Submission(account=account, file_type="4010", by="x", together=True)))) == 50


def test_the_end_of_an_upload(queue, django_assert_num_queries):
    move(file := queue(), Status.UPLOADING, WHY)
    with django_assert_num_queries(3):  # the file, its event, and who listens
        transmitted(file)


@pytest.fixture
def at_once(live, account, monkeypatch):
    """Links on which work is done as soon as it is claimed, on this thread, so that its queries can be counted."""
    health.proved(account)
    monkeypatch.setattr(link, "STALE_SECONDS", 600)
    monkeypatch.setattr(setting, "CACHE_SECONDS", 600)
    run = Run(seconds=60)
    monkeypatch.setattr(run, "spawn", lambda work, then: (work(), then()))
    return link.Links(run)


def statements(work):
    """Leaving out those that begin and end transactions, which differ between the databases."""
    with CaptureQueriesContext(connection) as captured:
        work()
    return sum(each["sql"].startswith(("SELECT", "INSERT", "UPDATE", "DELETE")) for each in captured)


def test_one_more_file_of_a_line_from_its_claim_to_its_last_byte(at_once, queue, monkeypatch):
    monkeypatch.setattr(dispatch, "POLICY_SECONDS", 600)
    dispatcher, _first, second = dispatch.Dispatcher(at_once), queue(), queue()
    dispatcher.start_due()
    assert statements(dispatcher.start_due) == 10
    assert reaches(second, Status.UPLOADED)
    assert statements(dispatcher.start_due) == 1  # with nothing to do


@pytest.mark.parametrize("count", [2, 20])
def test_claiming_costs_the_same_however_many_lines(claims, queue, count):
    for number in range(count):
        queue(file_type=f"TYPE{number}")
    dispatcher = dispatch.Dispatcher(claims)
    claims.ready()
    assert statements(dispatcher.start_due) <= 12
    assert OutboundFile.objects.filter(status=Status.UPLOADING).count() == count


@pytest.mark.parametrize("count", [1, 20])
def test_a_batch_of_verdicts_costs_one_for_each_file(at_once, queue, count):
    dispatcher = dispatch.Dispatcher(at_once)
    for _ in range(count):
        queue()
        dispatcher.start_due()
    OutboundFile.objects.update(follow_at=timezone.now())
    assert statements(Follower(at_once).start_due) == count + 15
    assert OutboundFile.objects.filter(status=Status.COMPLETED).count() == count


def test_one_more_download_from_its_claim_to_its_record(at_once, live, account):
    downloader, now = Downloader(at_once), timezone.now()
    for _ in range(2):
        due = {"account": account, "available_at": now, "status": "queued", "download_at": now}
        InboundFile.objects.create(protocol=live.add_inbound(INSTITUTION, b"content"), **due)
        cost = statements(downloader.start_due)
    assert (cost, InboundFile.objects.filter(status="received").count()) == (8, 2)
    assert statements(downloader.start_due) == 1  # with nothing to do


@pytest.mark.parametrize("count", [1, 40])
def test_a_requeue_costs_the_same_however_many_files(queue, count, django_assert_max_num_queries):
    ids = [queue().pk for _ in range(count)]
    perform(PAUSE, ids=ids, by="operator")
    with django_assert_max_num_queries(14):
        assert perform(REQUEUE, ids=ids, by="operator").done == count


def test_the_quick_statements_agree_with_the_orm(queue):
    file, now = queue(recipients=["12345"], note="100% 'quoted'"), timezone.now()
    assert quick.update(OutboundFile, {"id": file.pk, "follow_at": None}, {"follow_at": now, "error": "text"}) == 1
    assert quick.update(OutboundFile, {"id": file.pk, "follow_at": None}, {"note": ""}) == 0
    ours, theirs = quick.fetch(OutboundFile, [file.pk, "absent"])[file.pk], OutboundFile.objects.get()
    assert vars(ours) | {"_state": None} == vars(theirs) | {"_state": None}
    assert (theirs.follow_at, theirs.error, theirs.note, theirs.created_at) == (now, "text", file.note, file.created_at)
    assert quick.any_due(OutboundFile, "follow_at")()
    assert not quick.any_due(OutboundFile, "completed_at")()


def test_several_statuses_are_read_one_by_one_and_merged_in_order(queue, django_assert_num_queries):
    ids = [queue().pk for _ in range(6)]
    perform(PAUSE, ids=ids[::2], by="operator")
    files = OutboundFile.objects.filter(status__in=["paused", "pending"]).order_by("-created_at", "-id")
    with django_assert_num_queries(2):
        assert [file.pk for file in first(files, 4)] == ids[:1:-1]
