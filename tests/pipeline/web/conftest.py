import shutil
from contextlib import closing

import pytest

from pipeline.store.database import open_store
from tests.conftest import need
from tests.dashboard import fill


@pytest.fixture(scope="session")
def filled_folder(tmp_path_factory):
    with closing(open_store(folder := tmp_path_factory.mktemp("filled"), create=True)) as store:
        fill(store)
    return folder


@pytest.fixture
def filled(filled_folder, tmp_path):
    with closing(open_store(shutil.copytree(filled_folder, tmp_path / "filled"))) as store:
        yield store


@pytest.fixture
def blank(tmp_path):
    with closing(open_store(tmp_path / "blank", create=True)) as store:
        yield store


@pytest.fixture(scope="module")
def browser():
    need(shutil.which("chromium"), "chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """The test fails if it logs an error, opens a dialog, or asks anything of another machine."""
    context = browser.new_context(viewport={"width": 1360, "height": 820}, timezone_id="America/Lima")
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.problems = []
    page.on("console", lambda message: page.problems.append(message.text))
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("dialog", lambda dialog: (page.problems.append(dialog.type), dialog.dismiss()))
    local = ("http://127.0.0.1:", "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(local) or page.problems.append(request.url))
    yield page
    context.close()
    assert page.problems == []
