"""Real Chromium against a real server. Any console error, CSP violations included, fails the test."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.rig.console import LOGIN_PASSWORD, person


@pytest.fixture
def visit(live_server, transactional_db, monkeypatch):
    """Log in with a role, in a browser session of its own, and return the page."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop on this thread
    errors = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:

        def log_in(role, **options):
            page = browser.new_page(base_url=live_server.url, viewport={"width": 1366, "height": 768}, **options)
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.goto("/admin/")
            page.fill("[name=username]", person(role).username)
            page.fill("[name=password]", LOGIN_PASSWORD)
            page.keyboard.press("Enter")
            page.wait_for_url("/admin/")
            return page

        yield log_in
    assert errors == []
