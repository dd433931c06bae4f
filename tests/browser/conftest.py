import pytest
from playwright.sync_api import sync_playwright

from tests.browser.lab import Notebook, launch_chromium, serve


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        if chromium is None:
            pytest.skip("There is no Chromium. Install it, or run `playwright install chromium`.")
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="session")
def shared_notebook(browser, server):
    with Notebook(browser, server) as notebook:
        notebook.python("import graphviz_tools as gt")
        yield notebook


@pytest.fixture
def notebook(shared_notebook):
    """One page and kernel for all tests, with `gt` imported. A script error or an outside request fails the test."""
    yield shared_notebook
    errors, requests = shared_notebook.errors[:], shared_notebook.requests[:]
    shared_notebook.errors.clear()
    shared_notebook.requests.clear()
    assert errors == []
    assert [url for url in requests if not url.startswith(("http://127.0.0.1:", "blob:", "data:"))] == []
