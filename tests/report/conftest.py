import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-sync"]


def _is_own(url):
    return url.split("#")[0].endswith("/report.html") or url.startswith(("data:", "blob:"))


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all tests, with a record of its errors, dialogs and requests."""
    page, faults = browser.new_page(has_touch=True), []
    page.set_default_timeout(15_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: _is_own(request.url) or faults.append(request.url))
    return page, faults


@pytest.fixture
def visit(tab, tmp_path):
    """Open a page. The test fails if it logs anything, opens a dialog or makes a request."""
    page, faults = tab
    faults.clear()

    def visit(html, fragment="", width=1100, scheme="light"):
        path = tmp_path / "report.html"
        path.write_text(html, "utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media="screen", color_scheme=scheme)
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    assert faults == []
