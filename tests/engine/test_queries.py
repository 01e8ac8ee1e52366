"""What each file costs in queries, on the paths that run for every one."""

import pytest
from django.db import transaction
from django.utils import timezone

from backoffice import quick
from backoffice.events import together
from backoffice.operations import perform
from backoffice.ordering import first
from backoffice.phrases import verbatim
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.moves import move
from outbound.requeue import REQUEUE
from outbound.statuses import Status
from outbound.stop import PAUSE
from outbound.submit import Submission, submit
from outbound.verdicts import transmitted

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


def test_a_batch_of_verdicts_costs_one_for_each_file(queue, django_assert_num_queries):
    files = [queue() for _ in range(20)]
    with transaction.atomic(), django_assert_num_queries(20 + 2), together():
        for file in files:
            move(file, Status.COMPLETED, WHY, on_sta_word=True)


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
