import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile

from backoffice.admin.pages import url_of
from outbound.admin import upload
from outbound.models import OutboundFile
from outbound.statuses import Cause
from tests.rig.console import failed, session, words

FORM = "/admin/outbound/outboundfile/add/"


def send(client, files, url=FORM, headers=None, **fields):
    chosen = [SimpleUploadedFile(name, body) for name, body in files.items()]
    return client.post(url, {"file_type": " 4010 ", "files": chosen, **fields}, follow=True, headers=headers)


def test_good_files_go_and_each_refusal_names_its_cause(operator, queue):
    queue("earlier.xml", b"same")
    page = words(send(operator, {"saldos&notas março.xml": b"new", "empty.xml": b"", "again.xml": b"same"}))
    assert "1 file was queued" in page
    assert "Refused empty.xml: It is empty" in page
    assert "Refused again.xml: The same content was submitted before as earlier.xml" in page
    file = OutboundFile.objects.get(submitted_by="operator")
    assert (file.file_name, file.file_type, file.path.read_bytes()) == ("saldos&notas março.xml", "ACOS010", b"new")


def test_the_form_has_all_of_submits_options(operator, account):
    options = {"compress": "on", "together": "on", "allow_duplicate": "on", "period": "01/2027", "note": "hello"}
    send(operator, {"part10": b"x" * 3_000_000, "part2": b"y"}, recipients="54321/0001; 11111", **options)
    second, tenth = OutboundFile.objects.order_by("part")
    assert (second.file_name, second.period, second.note, second.parts) == ("part2.zip", "2027-01", "hello", 2)
    assert second.allow_duplicate
    assert upload.recipients_of(second) == ["54321/0001", "11111"]
    assert zipfile.ZipFile(tenth.path).read("part10") == b"x" * 3_000_000


def test_the_script_is_told_why_a_form_was_refused(operator, account):
    as_script = {"Accept": "application/json"}
    [error] = send(operator, {"a": b"a"}, period="13/2027", headers=as_script).json()["errors"]
    assert "is not a period" in error
    assert send(operator, {}, headers=as_script).json() == {"errors": ["Choose at least one file."]}
    assert not OutboundFile.objects.exists()


def test_a_correction_is_linked_both_ways_and_keeps_type_and_period(operator, queue):
    original = failed(queue(file_type="ALIM261", period="2027-01"), Cause.REJECTED)
    page = send(operator, {"fixed.xml": b"fixed"}, url=f"{FORM}?corrects={original.pk}", period="02/2027")
    fixed = OutboundFile.objects.get(corrects=original.pk)
    assert (fixed.file_type, fixed.period) == ("ALIM261", "2027-01")
    assert url_of(original) in page.text
    assert "Corrected by fixed.xml" in words(operator.get(url_of(original)))


def test_a_higher_app_can_suggest_the_period(operator, account, monkeypatch):
    monkeypatch.setattr(upload, "period_suggesters", [lambda account, name: "2027-01" if name == "ACOS010" else ""])
    reply = operator.get(url_of(OutboundFile, "advise"), {"file_type": "4010", "account": account.pk}).json()
    assert reply["period"] == "2027-01"
    assert "Balancete" in reply["advice"]


def test_a_large_body_is_refused_unread_from_someone_who_may_not_send(account):
    response = send(session("viewer"), {"large": b"x" * 3_000_000})
    assert response.status_code == 403
    assert "Nothing was submitted" in response.text
    assert not response.wsgi_request._read_started


def test_an_upload_that_cannot_be_stored_says_so(operator, account, settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path / "missing"
    response = send(operator, {"large": b"x" * 3_000_000})
    assert (response.status_code, "could not be stored" in response.text) == (507, True)


def test_with_no_account_it_says_what_comes_first(operator):
    assert "An administrator must add one first" in words(operator.get(FORM))
