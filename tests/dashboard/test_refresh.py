"""The page in real Chromium, with its clock moved on so that no test waits for a refresh."""

import shutil

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.once


@pytest.fixture
def page(live_server, transactional_db, client, viewer, account, beating, monkeypatch):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop on this thread
    errors = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        session = {"name": "sessionid", "value": client.cookies["sessionid"].value, "url": live_server.url}
        page.context.add_cookies([session])
        page.clock.install()
        page.goto(f"{live_server.url}/admin/?period=today")
        yield page
    assert [error for error in errors if "ERR_INTERNET_DISCONNECTED" not in error] == []


def test_it_refreshes_in_place_and_says_when_it_cannot(page, files):
    all_clear, lapse = page.get_by_text("Nothing needs attention."), page.get_by_role("alert")
    completed = page.locator("#history .tiles a", has_text="Completed")
    completed.focus()
    files(2)
    page.clock.fast_forward(3000)
    expect(completed).to_have_text("2 Completed")
    expect(completed).to_be_focused()
    expect(page.locator(".periods [aria-current]")).to_have_text("Today")
    expect(all_clear).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366

    page.context.set_offline(True)
    page.clock.fast_forward(3000)
    expect(lapse.get_by_text("The server does not answer")).to_be_visible()
    expect(all_clear).to_be_hidden()

    page.context.set_offline(False)
    page.clock.fast_forward(3000)
    expect(all_clear).to_be_visible()
    expect(lapse.get_by_text("The server does not answer")).to_be_hidden()

    Session.objects.all().delete()
    page.clock.fast_forward(3000)
    expect(lapse.get_by_text("Your login has lapsed")).to_be_visible()
    expect(all_clear).to_be_hidden()
