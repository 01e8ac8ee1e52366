import errno
import os
import resource
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django import db

from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.submit import Submission, submit


@pytest.fixture
def offer(account):
    return lambda *sources, **terms: list(
        submit(sources, Submission(account=account, file_type="4010", by="t", **terms))
    )


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("data", [b"", bytes(600_001), b"x" * 600_000], ids=["emptied", "grown", "rewritten"])
def test_a_file_that_changes_while_it_is_read_is_refused(offer, write, stored, data, compress):
    path = write(data=bytes(600_000))
    os.utime(path, (0, 0))

    def disturbed(chunks):
        yield next(chunks)
        path.write_bytes(data)
        yield from chunks

    [receipt] = offer(Source(path.name, disturbed(Source.from_path(path).chunks)), compress=compress)
    assert "changed while it was being read" in str(receipt.refusal)
    assert not stored()


def test_a_stream_of_unknown_size_stops_at_the_limit(offer, stored, configure):
    configure({"outbound.max_file_mib": 1})
    [receipt] = offer(Source("endless", iter(lambda: bytes(2**16), None)))
    assert "larger than the limit" in str(receipt.refusal)
    assert not stored()


def test_a_file_that_the_disk_cannot_hold_is_refused_before_it_fills_it(offer, stored, configure, tmp_path):
    configure({"outbound.max_file_mib": 1024 * 1024})
    chunks = iter([b"first", b"second"])
    large, small = offer(Source("large", chunks, shutil.disk_usage(tmp_path).free + 2**30), Source("small", [b"x"]))
    assert (str(large.refusal), list(chunks)) == ("The disk is full.", [b"second"])
    assert stored() == {small.file.pk}


@pytest.mark.parametrize("compress", [False, True])
def test_a_write_that_fails_halfway_leaves_nothing(offer, stored, compress):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def chunks():
        yield b"first"
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**16, limits[1]))
        yield os.urandom(2**18)

    try:
        [receipt] = offer(Source("file", chunks()), compress=compress)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert str(receipt.refusal) == f"It could not be stored: {os.strerror(errno.EFBIG)}."
    assert not stored()


def test_an_interrupted_filing_leaves_nothing(offer, stored):
    def interrupted():
        yield b"some"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        offer(Source("1", [b"whole"]), Source("2", interrupted()), together=True)
    assert not stored()


def test_a_key_gives_the_first_record_and_never_another_files(offer, stored):
    first, in_same_call = offer(Source("a", [b"a"], key="k"), Source("a", [b"a"], key="k"), allow_duplicate=True)
    again, other = offer(Source("a", [b"a"], key="k"), Source("b", [b"b"], key="k"))
    assert first.file == in_same_call.file == again.file == again.earlier
    assert f"key was used for another file, record {first.file.pk}" in str(other.refusal)
    assert stored() == {first.file.pk}


def test_an_empty_key_is_no_key(offer):
    assert all(receipt.file for receipt in offer(Source("a", [b"a"], key=""), Source("b", [b"b"], key="")))


@pytest.mark.parametrize("key", [None, "k"])
def test_of_racing_submissions_one_makes_the_record(transactional_db, offer, stored, key):
    together = threading.Barrier(4)

    def chunks(content):
        yield content
        together.wait(10)

    def race(content):
        try:
            return offer(Source("file", chunks(content), key=key and f"{key}{content}"))[0]
        finally:
            db.connection.close()

    # The first round also races to make the line.
    for content in (b"first", b"second", b"third"):
        with ThreadPoolExecutor(4) as pool:
            receipts = list(pool.map(race, [content] * 4))
        [winner] = [each.file for each in receipts if not each.earlier]
        assert [each.earlier for each in receipts if each.earlier] == [winner] * 3
    assert stored() == set(OutboundFile.objects.values_list("pk", flat=True))
    assert len(stored()) == 3
