import importlib.util
import os
import shutil

import pytest

from octvox.viz import view

_SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None or importlib.util.find_spec("playwright") is None:
        (pytest.fail if os.environ.get("OCTVOX_REQUIRE_BROWSER") else pytest.skip)(
            "needs Chromium and Playwright"
        )
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_SOFTWARE_WEBGL)


@pytest.fixture
def opened(browser, tmp_path):
    """Writes a page and opens it offline. Any other request, or any error, fails the test."""
    path, complaints = tmp_path / "page.html", []
    context = browser.new_context(offline=True, viewport={"width": 700, "height": 480})

    def guard(route):
        if route.request.url == path.as_uri():
            return route.continue_()
        complaints.append(route.request.url)
        return route.abort()

    def open_page(data, show=None, *, before="", **options):
        view(data, path, show, **options)
        page = context.new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.add_init_script(before)
        page.goto(path.as_uri())
        return page

    context.route("**/*", guard)
    yield open_page
    context.close()
    assert not complaints
