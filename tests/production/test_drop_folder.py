import contextlib
import itertools
import os
import time
from pathlib import Path

import pytest

from backoffice.models import Alert
from outbound.models import OutboundFile
from sta_connector.drop import collect


@pytest.fixture
def folder(account, settings, tmp_path):
    settings.STA_DROP_FOLDER = tmp_path / "drop"
    (settings.STA_DROP_FOLDER / "acos010").mkdir(parents=True)
    return settings.STA_DROP_FOLDER / "acos010"


def mark(path, text=b""):
    """A marker that was finished a few seconds ago."""
    path.write_bytes(text)
    os.utime(path, (time.time() - 5,) * 2)


def drop(folder, name="balanço.xml", content=b"content", marker=b""):
    (folder / name).write_bytes(content)
    mark(folder / f"{name}.ok", marker)


def aside(folder, where):
    return sorted(path.name for path in (folder.parent / where).glob("*/*/*"))


def test_a_file_goes_only_once_its_marker_appears_and_is_then_moved_aside(folder):
    (folder / "balanço.xml").write_bytes(b"half")
    collect()
    assert not OutboundFile.objects.exists()
    drop(folder, content=b"whole")
    collect()
    collect()
    file = OutboundFile.objects.get()
    assert (file.file_name, file.file_type, file.path.read_bytes()) == ("balanço.xml", "ACOS010", b"whole")
    assert (list(folder.iterdir()), aside(folder, "_sent")) == ([], ["balanço.xml", "balanço.xml.ok"])


def test_a_marker_carries_options_as_windows_saves_them(folder):
    marker = (
        "OK\r\n Period = 01/2027  # checked\r\nnote: março #2\r\nzip=Sim\r\n# zip=no\r\nTue Jan 5 10:00:00 2027\r\n"
        + " " * 600
    )
    drop(folder, marker=marker.encode("utf-8-sig"))
    collect()
    file = OutboundFile.objects.get()
    assert (file.period, file.note, file.file_name) == ("2027-01", "março #2", "balanço.xml.zip")


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"content": b""}, "It is empty"),
        ({"marker": b"perod=2027-01"}, "The options are"),
        ({"marker": b"period 2027-01"}, "The options are"),
        ({"marker": b'{"period": "2027-01"}'}, "The options are"),
        ({"marker": b"period=2027-01\nperiod=2027-02"}, "twice"),
        ({"marker": b"account=other"}, "no account named"),
        ({"marker": "period=2027-01".encode("utf-16")}, "UTF-8"),
    ],
)
def test_a_refused_file_has_its_reason_beside_it(folder, changes, why):
    drop(folder, **changes)
    drop(folder, "good.xml", b"other content")
    collect()
    assert aside(folder, "_refused") == ["balanço.xml", "balanço.xml.ok", "balanço.xml.reason.txt"]
    assert why in next(folder.parent.glob("_refused/*/*/*.reason.txt")).read_text()
    assert OutboundFile.objects.get().file_name == "good.xml"
    assert why in Alert.objects.open().get().message


def test_a_link_is_refused(folder, tmp_path):
    (tmp_path / "private").write_text("not the sender's")
    (folder / "link.xml").symlink_to(tmp_path / "private")
    mark(folder / "link.xml.ok")
    collect()
    assert not OutboundFile.objects.exists()
    assert "link.xml" in aside(folder, "_refused")


def test_a_file_left_without_its_marker_is_an_alert_until_it_goes(folder, configure):
    (folder / "forgotten.xml").write_text("content")
    collect()
    assert not Alert.objects.exists()
    configure({"alerts.unmarked_minutes": 0})
    collect()
    assert "acos010/forgotten.xml" in Alert.objects.open().get().message
    mark(folder / "forgotten.xml.OK")
    collect()
    assert (Alert.objects.open().count(), OutboundFile.objects.count()) == (0, 1)


class Crash(BaseException):
    pass


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("step", range(3))
def test_a_crash_around_any_rename_neither_loses_nor_doubles(folder, monkeypatch, step, after):
    drop(folder, marker=b"allow_duplicate=yes")  # so that the duplicate check hides nothing
    rename, calls = Path.rename, itertools.count()

    def crashing(path, target):
        due = next(calls) == step
        if not due or after:
            rename(path, target)
        if due:
            raise Crash

    with monkeypatch.context() as patch, contextlib.suppress(Crash):
        patch.setattr(Path, "rename", crashing)
        collect()
    assert next(calls) == step + 1
    collect()
    assert OutboundFile.objects.get().path.read_bytes() == b"content"
    assert (list(folder.iterdir()), aside(folder, "_sent")) == ([], ["balanço.xml", "balanço.xml.ok"])


def test_a_marker_left_over_does_not_send_the_next_file_half_written(folder, configure):
    configure({"alerts.unmarked_minutes": 0})
    mark(folder / "daily.xml.ok")
    time.sleep(0.02)  # past one tick of the file system's clock
    (folder / "daily.xml").write_text("half")
    collect()
    assert (OutboundFile.objects.count(), "acos010/daily.xml" in Alert.objects.open().get().message) == (0, True)
    drop(folder, "daily.xml", b"whole")
    collect()
    assert OutboundFile.objects.get().path.read_bytes() == b"whole"


def test_nor_does_a_marker_that_was_claimed_before_a_crash(folder):
    (folder / ".claim-1").mkdir()
    mark(folder / ".claim-1/daily.xml.ok")
    time.sleep(0.02)
    (folder / "daily.xml").write_text("half")
    collect()
    assert (OutboundFile.objects.count(), (folder / "daily.xml").read_text()) == (0, "half")
    assert "written after its marker" in Alert.objects.open().get().message


def test_a_marker_that_is_still_being_written_keeps_its_options(folder):
    (folder / "a.xml").write_text("content")
    (folder / "a.xml.ok").touch()
    collect()
    mark(folder / "a.xml.ok", b"period=2027-01")
    collect()
    assert OutboundFile.objects.get().period == "2027-01"


def test_links_in_a_claim_lead_nowhere(folder, tmp_path):
    (tmp_path / "private").mkdir()
    drop(tmp_path / "private", "key", b"secret")
    (folder / ".claim-1").symlink_to(tmp_path / "private")
    (folder / ".claim-2").mkdir()
    drop(folder / ".claim-2", "empty", b"")
    (folder / ".claim-2/empty.reason.txt").symlink_to(tmp_path / "private/key")
    collect()
    assert (OutboundFile.objects.count(), (tmp_path / "private/key").read_text()) == (0, "secret")


@pytest.mark.parametrize("name", [os.fsdecode(b"balan\xe7o.xml"), "€" * 84])
def test_a_refusal_of_any_name_holds_up_no_other_file(folder, name):
    drop(folder, name, b"")
    drop(folder, "good.xml")
    collect()
    assert (OutboundFile.objects.count(), len(aside(folder, "_refused"))) == (1, 3)
