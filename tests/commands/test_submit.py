import gzip
import hashlib
import os
import zipfile

import pytest

from backoffice.models import Event
from outbound.models import OutboundFile
from staws.accounts import add_account
from staws.models import FileType

pytestmark = pytest.mark.usefixtures("account")
SUBMIT = "submit", "--type", "ACOS010"
files = OutboundFile.objects.order_by("id")


def test_bytes_are_stored_exactly_as_given(command, write):
    data = b"\xef\xbb\xbf a\r\nb\n\xe7\x00\x1a " + os.urandom(600_000)
    output = command(*SUBMIT, write(data=data), "--note", " março & abril\r\nok ")
    file = files.get()
    assert output == f"{file.pk}  file.xml queued as ACOS010 in simulator\n"
    assert (file.path.read_bytes(), file.file_size, file.checksum) == (
        data,
        len(data),
        hashlib.sha256(data).hexdigest(),
    )
    assert (file.status, file.source_system, file.note) == ("pending", "COS", "março & abril\nok")
    assert file.path.stat().st_mode & 0o077 == 0
    assert Event.objects.get(kind="file.submitted").by == file.submitted_by != ""


@pytest.mark.parametrize(
    ("typed", "name"), [(" acos010 ", "ACOS010"), ("4010", "ACOS010"), ("r340", "ASCR340"), ("anew-01", "ANEW-01")]
)
def test_a_type_may_be_typed_loosely_or_be_unlisted(command, write, typed, name):
    command("submit", "--type", typed, write())
    assert files.get().file_type == name


def test_names_keep_accents_spaces_and_ampersands(command, write):
    command(*SUBMIT, write("março & <abril>.xml"), write("ac\u0327a\u0303o.xml"))
    assert [file.file_name for file in files.all()] == ["março & <abril>.xml", "ação.xml"]


def test_bad_files_are_refused_by_cause_and_the_others_still_go(refused, write, stored, configure, tmp_path):
    configure({"outbound.max_file_mib": 1})
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    causes = {
        write("empty", b""): "It is empty.",
        tmp_path / "missing": "It cannot be read: No such file or directory.",
        tmp_path / "pipe": "It is not a regular file.",
        tmp_path / "folder": "It is not a regular file.",
        write("large", bytes(2**20 + 1)): "It is larger than the limit of 1 MiB",
        write("bell\a"): "The name holds a character that XML cannot carry (U+0007).",
        write(os.fsdecode(b"mar\xe7o")): "The name holds a character that XML cannot carry",
        write("two\tcolumns"): "a tab or a line break",
    }
    lines = refused(*SUBMIT, write("first"), *causes, write("last", bytes(2**20))).splitlines()
    for line, cause in zip(lines[1:-2], causes.values(), strict=True):
        assert cause in line
    assert lines[-1] == "8 of 10 refused."
    assert [file.file_name for file in files.all()] == ["first", "last"]
    assert stored() == {file.pk for file in files.all()}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--note", "a\x01"], "The note holds a character that XML cannot carry (U+0001)."),
        (["--note", "x" * 2001], "longer than 2000"),
        (["--type", "a/b"], "is not a file type"),
        (["--to", "123"], "is not a recipient"),
        (["--to", "12345"] * 101, "100 recipients at most"),
        *((["--period", text], "is not a period") for text in ("13/2027", "01/27", "30/02/2027", "2027", "1-1-1-2027")),
        (["--account", "other"], "The accounts are: main."),
        (["--corrects", "nothing"], "no file with the id"),
    ],
)
def test_a_bad_option_refuses_the_whole_call(refused, write, stored, options, cause):
    assert cause in refused(*SUBMIT, *options, write())
    assert not files.exists()
    assert not stored()


@pytest.mark.parametrize("status", ["pending", "uploading", "retrying", "processing", "completed", "paused"])
def test_the_same_content_is_refused_naming_the_earlier_record(command, refused, write, left_at, stored, status):
    earlier = left_at(status, "earlier.xml", b"same")
    assert f"earlier.xml (record {earlier.pk})" in refused("submit", "--type", "4010", write(data=b"same"))
    assert stored() == {earlier.pk}
    command(*SUBMIT, "--allow-duplicate", write(data=b"same"))
    assert files.count() == 2


@pytest.mark.parametrize("status", ["failed", "cancelled"])
def test_stopped_content_may_go_again_once_its_protocol_is_closed(command, refused, write, left_at, status):
    earlier = left_at(status, content=b"same", protocol="7", protocol_open=True)
    assert earlier.pk in refused(*SUBMIT, write(data=b"same"))
    files.update(protocol_open=False)
    assert "queued" in command(*SUBMIT, write(data=b"same"))


def test_duplicates_go_by_institution_and_type(command, refused, write):
    add_account(name="branch", user="12345/0002.operator", password="secret", by="test")
    add_account(name="other", user="54321/0001.operator", password="secret", by="test")
    assert "Say which account" in refused(*SUBMIT, write())
    assert "1 of 2 refused" in refused(*SUBMIT, "--account", " MAIN ", write(), write())
    assert "same content" in refused(*SUBMIT, "--account", "branch", write())
    command(*SUBMIT, "--account", "other", write())
    command("submit", "--type", "ACOS016", "--account", "main", write())
    assert files.count() == 3


@pytest.mark.parametrize("by_policy", [False, True])
def test_zip_holds_the_file_and_is_a_duplicate_of_it(command, refused, write, by_policy):
    FileType.objects.update(compress=by_policy)
    path = write("março.xml", b"<a/>" * 1000)
    command(*SUBMIT, path, *([] if by_policy else ["--zip"]))
    file = files.get()
    sent = file.path.read_bytes()
    assert (file.file_name, file.file_size, file.checksum) == (
        "março.xml.zip",
        len(sent),
        hashlib.sha256(sent).hexdigest(),
    )
    with zipfile.ZipFile(file.path) as archive:
        assert archive.read("março.xml") == path.read_bytes()
        assert archive.getinfo("março.xml").compress_type == zipfile.ZIP_DEFLATED
    FileType.objects.update(compress=False)
    assert "2 of 2 refused" in refused(*SUBMIT, path, write("copy.zip", sent))


def test_what_is_compressed_already_is_not_zipped_again(command, write):
    path = write("file.gz", gzip.compress(b"content"))
    command(*SUBMIT, "--zip", path)
    assert (files.get().file_name, files.get().path.read_bytes()) == ("file.gz", path.read_bytes())


def test_recipients_are_read_as_people_paste_them(command, write):
    command(*SUBMIT, write(), "--to", "54321", "--to", " 54321 / 0002 ", "--to", "5432a0002.desk")
    parties = [(each["unit"], each["branch"], each["operator"]) for each in files.get().recipients]
    assert parties == [("54321", "", ""), ("54321", "0002", ""), ("5432A", "0002", "desk")]


@pytest.mark.parametrize(
    ("period", "spellings"),
    [("2027-01", ["2027-01", " 1 / 2027 ", "01.2027", "202701"]), ("2027-02-01", ["01/02/2027", "2027-2-1"])],
)
def test_a_period_is_read_in_each_usual_spelling(command, write, period, spellings):
    for text in spellings:
        command(*SUBMIT, write(), "--period", text, "--allow-duplicate")
    assert {file.period for file in files.all()} == {period}


def test_parts_of_a_filing_are_numbered_in_natural_order(command, write):
    command(*SUBMIT, "--together", write("part10"), write("Part2"), write("part1"))
    assert [(f.file_name, f.part, f.parts) for f in files.all()] == [("part1", 1, 3), ("Part2", 2, 3), ("part10", 3, 3)]
    assert len({file.filing for file in files.all()} - {None}) == 1


@pytest.mark.parametrize(("second", "cause"), [(b"", "It is empty."), (b"first", "It repeats part1, of the same")])
def test_a_filing_is_accepted_whole_or_not_at_all(refused, write, stored, second, cause):
    output = refused(*SUBMIT, "--together", write("part1", b"first"), write("part2", second))
    assert "part1 was refused. Another file of the same filing" in output
    assert f"part2 was refused. {cause}" in output
    assert not files.exists()
    assert not stored()


def test_a_correction_names_a_failed_file_and_keeps_its_period(command, refused, write, left_at):
    original = left_at("failed", period="2027-01")
    assert "needs a failed file" in refused(*SUBMIT, write(), "--corrects", left_at("completed").pk)
    assert "same type" in refused("submit", "--type", "ACOS016", write(), "--corrects", original.pk)
    assert "keeps its original's period" in refused(*SUBMIT, write(), "--corrects", original.pk, "--period", "02/2027")
    command(*SUBMIT, write(), "--corrects", f" {original.pk.upper()} ")
    assert files.get(corrects=original.pk).period == "2027-01"
