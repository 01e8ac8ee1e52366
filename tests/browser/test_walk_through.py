import pytest
from django.contrib import admin
from playwright.sync_api import expect

from backoffice.admin.pages import url_of
from outbound.admin import upload
from outbound.models import OutboundFile
from outbound.statuses import Cause, Status
from staws.models import FileType
from tests.rig.console import failed
from tests.rig.files import reaches
from tests.rig.workers import Workers

pytestmark = pytest.mark.once
expect.set_options(timeout=30_000)

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.getElementById("drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def act(page, name, reason):
    press(page, name)
    page.get_by_label("Reason").fill(reason)
    press(page, name)


def test_upload_pause_requeue_approve_and_download(live, visit, queue):
    FileType.objects.filter(name="ALIM261").update(needs_approval=True)
    stuck = failed(queue("stuck.xml"))
    page = visit("operator")

    press(page, "Outbound files", "link")
    press(page, "Send files", "link")
    page.set_input_files("[name=files]", {"name": "limites.xml", "mimeType": "text/xml", "buffer": b"<limites/>"})
    page.evaluate(DROP, ["dropped.xml", "<dropped/>"])
    page.get_by_label("Type").fill("2061")
    page.get_by_label("Reference period").fill("13/2027")
    expect(page.get_by_text("It needs approval by a second person")).to_be_visible()
    press(page, "Send")
    expect(page.get_by_role("alert")).to_contain_text("is not a period")
    page.get_by_label("Reference period").fill("01/2027")
    press(page, "Send")
    expect(page.get_by_text("2 files were queued")).to_be_visible()

    page.get_by_role("checkbox", name="dropped.xml").check()
    act(page, "Pause", "wrong file")
    expect(page.get_by_text("1 paused: dropped.xml")).to_be_visible()

    press(page, "Dashboard", "link")
    page.locator("a[href*='cause=attempts']").first.click()
    page.get_by_label("All that match").check()
    act(page, "Requeue", "STA is back")
    expect(page.get_by_text("1 requeued: stuck.xml")).to_be_visible()

    second = visit("approver")
    second.get_by_role("link", name="Review and approve").click()
    second.locator("#result_list").get_by_role("link", name="limites.xml").click()
    with second.expect_download() as download:
        press(second, "Download", "link")
    assert download.value.path().read_bytes() == b"<limites/>"
    act(second, "Approve", "checked")
    expect(second.get_by_text("1 approved: limites.xml")).to_be_visible()
    with Workers():
        expect(second.get_by_text("BCB accepted it")).to_be_visible()  # with no reload
        reaches(stuck, Status.COMPLETED)
    press(second, "Receipt", "link")
    expect(second.get_by_role("button", name="Print")).to_be_visible()
    assert OutboundFile.objects.get(file_name="dropped.xml").status == Status.PAUSED


def test_every_list_fits_1366_pixels_in_portuguese_with_the_longest_name(visit, queue):
    file = failed(queue("W" * 255), protocol="9" * 18)
    page = visit("administrator", locale="pt-BR", color_scheme="dark")
    overflow = (
        "[document.documentElement, ...document.querySelectorAll('.rows')].map(e => e.scrollWidth - e.clientWidth)"
    )
    for url in [url_of(file), *(url_of(model, "changelist") for model in admin.site._registry)]:
        page.goto(url)
        assert not any(page.evaluate(overflow)), url


def test_a_suggested_period_is_for_its_own_type_and_never_for_a_correction(visit, queue, monkeypatch):
    monkeypatch.setattr(upload, "period_suggesters", [lambda account, name: "2027-01"])
    rejected, page = failed(queue(), Cause.REJECTED), visit("operator")
    page.goto(f"{url_of(OutboundFile, 'add')}?file_type=4010")
    expect(page.get_by_label("Reference period")).to_have_value("2027-01")
    retype = "type => { type.value = '2061'; type.dispatchEvent(new Event('change')); return type.form.period.value }"
    assert page.get_by_label("Type").evaluate(retype) == ""

    page.goto(f"{url_of(OutboundFile, 'add')}?corrects={rejected.pk}")
    expect(page.locator("#id_file_type_helptext")).to_contain_text("Balancete")
    expect(page.get_by_label("Reference period")).to_have_value("")
