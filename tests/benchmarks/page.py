"""The page in Chromium, live and as a saved copy."""

import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median

from playwright.sync_api import sync_playwright

from tests.support import BIN
from tests.web.serving import CHROMIUM, serving

from . import stage
from .worker import timed

# These time in the page, since each call from here takes some milliseconds of its own.
FIRST_ROWS = """
    window.shown = new Promise((resolve) => new MutationObserver(
        () => document.querySelector(".rows li") && resolve(performance.now()),
    ).observe(document, { childList: true, subtree: true }));
"""
TYPE = """async (query) => {
    const [field, before] = ["[type=search]", ".rows"].map((it) => document.querySelector(it));
    await new Promise((resolve) => setTimeout(resolve, 150));
    const started = performance.now();
    field.value = query;
    field.dispatchEvent(new Event("input"));
    await new Promise((resolve) => new MutationObserver(() => before.isConnected || resolve())
        .observe(document, { childList: true, subtree: true }));
    return performance.now() - started;
}"""


@contextmanager
def browsing():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.add_init_script(FIRST_ROWS)
        yield page


def first_screen_ms(page, address):
    page.goto("about:blank")
    page.goto(address)
    return page.evaluate("shown")


def measure(_options):
    with ExitStack() as stack:
        page, figures = stack.enter_context(browsing()), {}
        for count in (1000, 100_000):
            daemon = stack.enter_context(stage.daemon_in(stage.filled("hypnod", count)))
            server, h = stack.enter_context(serving(daemon.home)), daemon.client("bench")
            server.sign_in(page)
            first = [first_screen_ms(page, server.address("memories", "bench")) for _ in range(9)]
            pairs = [
                (
                    1e3 * timed(partial(h.recall, query, touch=False))[0],
                    page.evaluate(TYPE, query),
                )
                for query in stage.queries(40)
            ]
            direct, typed = map(median, zip(*pairs, strict=True))
            figures[f"{count:,}"] = {
                "first screen ms": median(first),
                "from a keystroke to its rows ms": typed,
                "direct recall ms": direct,
                "server MB": stage.resident_mb(server.process.pid),
            }
        return figures


def dashboard(_options):
    with stage.scratch() as folder, stage.daemon_in(stage.filled("hypnod", 100_000)) as daemon:
        file = folder / "page.html"
        command = [BIN / "hypnoctl", "--home", daemon.home, "-n", "bench", "dashboard", file]
        writing, _ = timed(subprocess.check_output, command)
        with browsing() as page:
            opening, searching = (
                first_screen_ms(page, file.as_uri()),
                page.evaluate(TYPE, "the file"),
            )
        size = file.stat().st_size / 1e6
    return {"writing s": writing, "MB": size, "opening ms": opening, "searching ms": searching}
