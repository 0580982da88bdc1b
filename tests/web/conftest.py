import pytest
from playwright.sync_api import expect, sync_playwright

from .serving import CHROMIUM, faults_of, serving

expect.set_options(timeout=30_000)  # It only keeps a failure finite.


@pytest.fixture(scope="module")
def server(daemon):
    with serving(daemon.home) as running:
        yield running


# Not for the session: Playwright holds the thread's event loop, which other modules need.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH; .ci/run installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page = context.new_page()
        faults = faults_of(page)
        yield page
        assert faults == []


@pytest.fixture
def visit(server, page, h):
    """Opens a screen of the test's namespace."""
    server.sign_in(page)
    return lambda screen, **params: page.goto(server.address(screen, h.namespace, **params))
