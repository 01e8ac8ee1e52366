import hashlib
import os
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from backoffice import content
from backoffice.models import Event, new_id
from backoffice.operations import BATCH
from outbound.models import CONTENT, FormerProtocol, OutboundFile
from outbound.statuses import Status
from retries.models import RetryItem, State


def aged(days):
    return dict.fromkeys(["created_at", "updated_at"], timezone.now() - timedelta(days=days))


def remaining():
    return set(OutboundFile.objects.values_list("pk", flat=True))


def backdate(path, hours):
    os.utime(path, (time.time() - hours * 3600,) * 2)


@pytest.fixture
def prune(command, django_capture_on_commit_callbacks):
    def run(*options):
        with django_capture_on_commit_callbacks(execute=True):
            return command("prune", *options)

    return run


def test_only_completed_files_unchanged_for_the_whole_period_go(transactional_db, prune, left_at, stored):
    old = left_at("completed", protocol="1474", **aged(1831))
    kept = [left_at(status, **aged(4000)) for status in Status.values if status != "completed"]
    kept += [left_at("completed", **aged(1829)), left_at("completed", created_at=aged(4000)["created_at"])]
    assert "Would remove 1 outbound files" in prune("--dry-run")
    assert old.pk in remaining() & stored()
    assert "Removed 1 outbound files" in prune()
    assert remaining() == stored() == {file.pk for file in kept}
    assert f"protocol 1474, SHA-256 {old.checksum}" in Event.objects.get(kind="file.pruned").message


def test_more_files_than_one_batch_go_under_an_overridden_period(prune, configure):
    configure({"retention.days": 1})
    columns = {"status": "completed", "file_size": 1, **aged(2)}
    OutboundFile.objects.bulk_create(OutboundFile(**columns) for _ in range(BATCH + 1))
    assert f"Removed {BATCH + 1} outbound files" in prune()
    assert not remaining()


@pytest.mark.parametrize("item_type", ["webhook", "callback"])
@pytest.mark.parametrize("state", [State.WAITING, State.EXHAUSTED])
def test_a_file_stays_while_a_delivery_needs_it(prune, left_at, item_type, state):
    file = left_at("completed", **aged(2000))
    terms = {"payload": {}, "next_retry_at": timezone.now(), **aged(2000)}
    RetryItem.objects.create(item_type=item_type, reference_id=file.pk, state=state, **terms)
    prune()
    assert (remaining(), RetryItem.objects.count()) == ({file.pk}, 1)
    RetryItem.objects.update(state=State.DONE)
    prune()
    assert (remaining(), RetryItem.objects.count()) == (set(), 0)


def test_a_file_stays_while_a_former_protocol_is_open(prune, left_at):
    file = left_at("completed", **aged(2000))
    FormerProtocol.objects.create(protocol="7", file=file, follow_at=timezone.now())
    prune()
    assert remaining() == {file.pk}


def test_content_is_swept_48_hours_after_its_row_is_first_missed(prune, queue, stored):
    file, stray = queue(), content.path(CONTENT, new_id())
    with content.creating(stray) as stream:
        stream.write(b"stray")
    (stray.parent / "a folder").mkdir()
    backdate(stray, 1000)
    backdate(file.path, 1000)
    for hours in (47, 49):
        assert "Removed 0 stray" in prune()
        for mark in content.root(CONTENT).rglob("*.stray"):
            backdate(mark, hours)
    assert "Would remove 1 stray" in prune("--dry-run")
    assert "Removed 1 stray" in prune()
    assert stored() == {file.pk}
    assert hashlib.sha256(b"stray").hexdigest() in Event.objects.get(kind="retention.swept").message


def test_content_whose_row_returns_is_kept(prune, queue, stored):
    file = queue()
    OutboundFile.objects.all().delete()
    prune()
    backdate(file.path.with_suffix(".stray"), 49)
    file.save()
    prune()
    assert stored() == {file.pk}


def test_what_a_killed_web_worker_was_receiving_goes_after_48_hours(prune, settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path
    for hours in (47, 49):
        (path := tmp_path / f"{hours}.upload").write_bytes(b"content")
        backdate(path, hours)
    assert "Would remove 1 broken uploads" in prune("--dry-run")
    assert "Removed 1 broken uploads" in prune()
    assert [path.name for path in tmp_path.iterdir()] == ["47.upload"]
