import io
import zipfile

import pytest
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from backoffice import content
from backoffice.models import Event
from backoffice.operations import perform
from inbound.models import InboundFile
from outbound.approve import APPROVE
from outbound.models import OutboundFile
from sta_connector.models import ApiToken
from staws.accounts import add_account
from staws.models import FileType

FILES, RECEIVED = "/api/v1/files", "/api/v1/received"


@pytest.fixture
def token(account, command):
    def make(allow="read,submit,control,download", role="operator", name="ledger"):
        owner = User.objects.create_user(f"{name}-service")
        owner.groups.add(Group.objects.get(name=role))
        secret = command("token", "add", name, "--owner", owner.username, "--allow", allow, "--account", "main").strip()
        client = Client(headers={"Authorization": f"Bearer {secret}"})
        client.secret = secret
        return client

    return make


@pytest.fixture
def api(token):
    return token()


def send(api, body=b"<doc/>", headers=None, **terms):
    query = {"type": "ACOS010", "name": "balanço.xml", **terms}
    return api.post(FILES, body, content_type="application/octet-stream", query_params=query, headers=headers)


def problem(response):
    assert response["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["detail"]


def stored():
    return [path for path in content.root("outbound").rglob("*") if path.is_file()]


def test_a_body_is_stored_with_all_of_submits_options(api):
    response = send(api, type=" 4010 ", note="março", to=["12345/0001", "DEINF"], zip="true", period="01/2027")
    assert response.status_code == 201
    file = OutboundFile.objects.get(pk=response.json()["files"][0]["id"])
    assert (file.file_type, file.note, file.period, file.submitted_by) == (
        "ACOS010",
        "março",
        "2027-01",
        "api:ledger-service",
    )
    assert [each["unit"] for each in file.recipients] == ["12345", "DEINF"]
    assert zipfile.ZipFile(io.BytesIO(file.path.read_bytes())).read("balanço.xml") == b"<doc/>"


def test_multipart_files_make_one_filing_in_natural_order(api):
    parts = [SimpleUploadedFile(f"part{number}.xml", f"part {number}".encode()) for number in (10, 2)]
    response = api.post(FILES, {"file": parts}, query_params={"type": "ASCR340", "together": "true"})
    assert [(each["file_name"], each["part"]) for each in response.json()["files"]] == [
        ("part2.xml", 1),
        ("part10.xml", 2),
    ]


def test_a_repeat_with_the_same_key_gives_the_first_record(api):
    first, again = (send(api, headers={"Idempotency-Key": "k"}, allow_duplicate="true") for _ in range(2))
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json()["files"][0]["id"] == again.json()["files"][0]["id"]
    assert "used for another file" in problem(send(api, b"other", headers={"Idempotency-Key": "k"}))[1]
    duplicate = send(api)
    assert problem(duplicate)[0] == 409
    assert duplicate.json()["refused"][0]["duplicate_of"] == OutboundFile.objects.get().pk
    assert len(stored()) == 1


@pytest.mark.parametrize(
    ("terms", "status", "why"),
    [
        ({"name": ""}, 422, "name"),
        ({"name": "a\x01.xml"}, 422, "XML cannot carry"),
        ({"zipped": "true"}, 422, "no option named"),
        ({"zip": "perhaps"}, 422, "zip"),
        ({"period": "janeiro"}, 422, "not a period"),
        ({"account": "other"}, 403, "main"),
        ({"corrects": "nothing"}, 404, "no such file"),
    ],
)
def test_a_bad_submission_is_a_problem_that_leaves_nothing(api, terms, status, why):
    found, detail = problem(send(api, **terms))
    assert (found, why in detail, stored()) == (status, True, [])


def test_lists_use_the_admins_filters_and_page_by_cursor(api, queue):
    ids = [queue(f"{number}.xml").pk for number in range(5)]
    queue(file_type="ALIM261")
    OutboundFile.objects.update(created_at=timezone.now())  # ties must not be skipped or repeated
    seen, cursor = [], ""
    while cursor is not None:
        page = api.get(FILES, {"type": "4010", "status": "Pending", "limit": 2, "cursor": cursor}).json()
        seen, cursor = seen + [each["id"] for each in page["items"]], page["next"]
    assert seen == ids[::-1]
    for terms in ({"status": "sent"}, {"colour": "red"}, {"since": "soon"}, {"cursor": "x"}, {"limit": 0}):
        assert problem(api.get(FILES, terms))[0] == 422


def test_a_lists_queries_do_not_grow_with_its_rows(api, queue, django_assert_max_num_queries):
    for _ in range(30):
        queue()
    with django_assert_max_num_queries(10):
        assert len(api.get(FILES).json()["items"]) == 30


def test_pause_cancel_and_requeue(api, queue):
    url = f"{FILES}/{queue().pk}"
    assert api.post(f"{url}/pause?reason=Checking").json()["status"] == "paused"
    assert problem(api.post(f"{url}/pause"))[0] == 409
    assert api.post(f"{url}/requeue").json()["status"] == "pending"
    assert api.post(f"{url}/cancel").json()["status"] == api.get(url).json()["status"] == "cancelled"
    assert Event.objects.filter(kind="file.paused", by="api:ledger-service", reason="Checking").exists()


def test_an_inbound_file_is_fetched_and_then_downloaded_as_an_attachment(api, account):
    file = InboundFile.objects.create(protocol="7", account=account, file_name="../a.html", available_at=timezone.now())
    assert problem(api.get(f"{RECEIVED}/{file.pk}/content"))[0] == 422
    assert api.post(f"{RECEIVED}/{file.pk}/fetch").json()["status"] == "queued"
    with content.creating(file.path) as stream:
        stream.write(b"<html>")
    InboundFile.objects.update(status="received")
    assert [each["protocol"] for each in api.get(RECEIVED, {"status": "received"}).json()["items"]] == ["7"]
    response = api.get(f"{RECEIVED}/{file.pk}/content")
    assert (response.getvalue(), response["Content-Disposition"]) == (b"<html>", 'attachment; filename="7"')
    assert Event.objects.filter(kind="inbound.downloaded", by="api:ledger-service").exists()


def test_a_token_sees_only_its_accounts(api, queue):
    other = add_account(name="other", user="543210001.operator", password="its-password", by="test")
    file = queue(account=other)
    assert api.get(FILES).json()["items"] == []
    assert {problem(api.get(FILES, {"account": name})) for name in ("other", "none")} == {
        (403, "Name one of this token's accounts: main.")
    }
    assert problem(api.get(f"{FILES}/{file.pk}"))[0] == problem(api.post(f"{FILES}/{file.pk}/cancel"))[0] == 404


def test_a_token_is_limited_by_its_permissions_and_by_its_owners(token):
    assert problem(send(token(allow="read"))) == (403, "This token lacks the permission “submit”.")
    assert "owner lacks" in problem(send(token(role="viewer", name="report")))[1]


def test_a_token_is_stored_hashed_and_dies_when_revoked_or_its_owner_is_disabled(token, command):
    revoked, orphan = token(), token(name="report")
    assert (
        revoked.secret
        not in f"{list(ApiToken.objects.values())}{list(Event.objects.values())}{command('token', 'list')}"
    )
    command("token", "revoke", "ledger")
    User.objects.filter(username="report-service").update(is_active=False)
    assert {problem(client.get(FILES))[0] for client in (revoked, orphan, Client())} == {401}


def test_a_tokens_owner_cannot_approve_what_it_submitted(api):
    FileType.objects.filter(name="ACOS010").update(needs_approval=True)
    ids = [send(api).json()["files"][0]["id"]]
    assert (perform(APPROVE, ids=ids, by="ledger-service").done, perform(APPROVE, ids=ids, by="approver").done) == (
        0,
        1,
    )


def test_djangos_own_errors_are_problems_too(api):
    assert (problem(api.get("/api/v1/nothing"))[0], problem(api.delete(FILES))[0]) == (404, 405)


def test_the_openapi_page_needs_no_other_host(db, client):
    page = client.get("/api/v1/docs").text
    assert "/static/ninja/swagger-ui-bundle.js" in page
    assert "//" not in page


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"content_type": "application/x-www-form-urlencoded"}, 415),  # `curl -d` drops every line break
        ({"headers": {"Content-Encoding": "gzip"}}, 415),
        ({"headers": {"Content-Range": "bytes 4-9/10"}}, 400),
        ({"QUERY_STRING": "type=4010&name=a.xml&type=4016"}, 422),
        ({"QUERY_STRING": "type=4010&name=balan%E7o.xml"}, 422),
    ],
)
def test_a_request_that_may_not_be_what_was_meant_is_refused(api, changes, status):
    request = {"content_type": "text/xml", "QUERY_STRING": "type=4010&name=a.xml", **changes}
    assert (problem(api.post(FILES, b"<doc/>", **request))[0], stored()) == (status, [])


def test_a_multipart_body_that_cannot_be_taken_says_why(api, settings, tmp_path):
    def post(*contents, **terms):
        files = [SimpleUploadedFile(f"{number}.xml", each) for number, each in enumerate(contents)]
        return problem(api.post(FILES, {"file": files}, query_params={"type": "4010", **terms}))

    assert "1.xml: It is empty" in post(b"a", b"", together="true")[1]
    assert "200 files" in post(*[b"a"] * 201)[1]
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE, settings.FILE_UPLOAD_TEMP_DIR = 0, tmp_path / "unmounted"
    assert post(b"a")[0] == 503


def test_a_database_that_fails_before_the_view_is_a_503(api):
    def failing(*arguments):
        with connection.wrap_database_errors:
            raise connection.Database.OperationalError

    api.raise_request_exception = False
    with connection.execute_wrapper(failing):
        assert problem(api.get(FILES))[0] == 503


def test_inbound_files_go_by_institution_whichever_account_listed_them(api, queue):
    sister = add_account(name="sister", user="123450002.other", password="its-password", by="test")
    other = add_account(name="other", user="543210001.operator", password="its-password", by="test")
    ours, theirs = (
        InboundFile.objects.create(protocol=str(each.pk), account=each, available_at=timezone.now())
        for each in (sister, other)
    )
    for terms in ({}, {"account": "main"}):
        assert [item["id"] for item in api.get(RECEIVED, terms).json()["items"]] == [ours.pk]
    assert [api.get(f"{RECEIVED}/{file.pk}").status_code for file in (ours, theirs)] == [200, 404]
    assert api.get(f"{FILES}/{queue(account=sister).pk}").status_code == 404
