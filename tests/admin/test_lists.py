import csv
import io
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from backoffice.admin import paging
from backoffice.admin.pages import url_of
from backoffice.events import event, record
from backoffice.models import Event
from backoffice.phrases import verbatim
from outbound.models import OutboundFile
from outbound.statuses import Cause
from tests.rig.console import failed, listed, words

FILES = "/admin/outbound/outboundfile/"


def many(count, **columns):
    """They share one timestamp, so only the id orders them."""
    facts = {"file_type": "ACOS010", "file_size": 1, "created_at": timezone.now(), **columns}
    OutboundFile.objects.bulk_create(OutboundFile(file_name=f"{n:04}", **facts) for n in range(count))


def exported(client, query=""):
    body = client.get(f"{FILES}export/?{query}").getvalue()
    assert body.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"), newline=""), delimiter=";"))


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("status=failed&cause=rejected&dismissed=no", ["Março.xml"]),
        ("status=failed&status=pending&type=&account=", ["other.xml", "Março.xml"]),
        ("search=1.474", ["Março.xml"]),
        ("q=marco", ["Março.xml"]),
        ("type=2061", ["other.xml"]),
        ("since=31/01/2026&until=2026-01-31", ["Março.xml"]),
        ("awaiting_approval=yes", []),
    ],
)
def test_a_list_takes_its_filter_sets_keys(operator, queue, query, names):
    late_on_the_31st = datetime(2026, 2, 1, 2, 30, tzinfo=UTC)
    failed(queue("Março.xml"), Cause.REJECTED, protocol="1474", created_at=late_on_the_31st)
    queue("other.xml", file_type="ALIM261")
    assert listed(operator.get(f"{FILES}?{query}")) == names


@pytest.mark.parametrize(
    "query", ["status=lost", "since=31/02/2027", "colour=red", "account=nobody", "after=x", "search=%00", "period=x"]
)
def test_a_bad_filter_shows_an_error_and_no_rows(operator, queue, query):
    queue("secret.xml")
    for page in [""] if query == "after=x" else ["", "export/"]:
        response = operator.get(f"{FILES}{page}?{query}")
        assert response.status_code == 400
        assert response.context["error"]
        assert "secret.xml" not in response.text


def test_pages_show_each_row_once_in_both_directions_while_rows_arrive(operator):
    many(120)
    pages = [operator.get(FILES)]
    many(5)
    while after := pages[-1].context["page"].after:
        pages.append(operator.get(FILES, {"after": after}))
    assert [name for page in pages for name in listed(page)] == [f"{n:04}" for n in reversed(range(120))]
    assert listed(operator.get(FILES, {"before": pages[2].context["page"].before})) == listed(pages[1])


def test_a_capped_count_says_so_and_a_list_costs_few_queries(operator, account, django_assert_max_num_queries):
    many(paging.COUNT_CAP, account=account)
    assert " 1,000 rows" in words(operator.get(FILES)).replace("More than 1,000", "")
    many(1)
    with django_assert_max_num_queries(14):
        assert "More than 1,000 rows" in words(operator.get(FILES))


def test_export_holds_every_matching_row_and_is_on_record(operator):
    many(2100, status="paused")
    many(3)
    assert len({row["Id"] for row in exported(operator, "status=paused")}) == 2100
    assert "status=paused" in Event.objects.get(kind="list.exported", by="operator").message


def test_export_keeps_text_from_becoming_a_formula(operator, queue):
    failed(queue("=1+1.xml", note='@SUM(A1);"ação"\n+2'), protocol="123456789012345678")
    [row] = exported(operator)
    assert (row["Name"], row["Note"]) == ("'=1+1.xml", '\'@SUM(A1);"ação"\n+2')
    assert row["Protocol"] == "'123456789012345678"


def test_a_name_stays_text_on_every_page(operator, queue):
    file = queue("<img src=x>.xml", note="<img src=x>")
    for url in (FILES, url_of(file), url_of(file, "attach"), url_of(Event, "changelist")):
        page = operator.get(url).text
        assert "&lt;img src=x&gt;" in page
        assert "<img src=x>" not in page


def test_the_trail_is_searched_by_protocol_name_person_and_kind(operator, queue):
    failed(queue("balancete.xml"), protocol="1474")

    def found(**terms):
        return listed(operator.get(url_of(Event, "changelist"), terms))

    assert found(search="1.474") == found(kind="file.failed") == ["It went wrong."]
    assert len(found(search="BALANCETE")) == 3
    assert found(by="submitter") == ["balancete.xml was submitted."]


@pytest.mark.parametrize("path", ["outbound/outboundfile/%00", "staws/account/x", "backoffice/event/" + "9" * 30])
def test_an_id_that_cannot_exist_is_not_found(operator, path):
    assert operator.get(f"/admin/{path}/change/").status_code == 404


def test_the_trail_lists_the_start_of_a_long_event_and_its_page_has_the_rest(operator):
    record(event("summary", "summary", verbatim("word " * 200 + "finally")))
    assert "finally" not in operator.get(url_of(Event, "changelist")).text
    assert "finally" in operator.get(url_of(Event.objects.get(kind="summary"))).text
