import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import run

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "</script><img src=x onerror=alert(1)><!-- $style & \u2028"


def opened(playwright, file, **options):
    """Gives the page, and a list of all that it should not have done."""
    browser = playwright.chromium.launch(executable_path=CHROMIUM)
    page, faults = browser.new_page(offline=True, **options), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.goto(file.as_uri())
    return page, faults


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH; .ci/run installs it")
def test_it_shows_stored_markup_as_text_and_filters(daemon, fresh, tmp_path):
    h = fresh().scoped("<b>shop</b>")
    h.remember_many({"text": f"Route {n}", "kind": "fact"} for n in range(120))
    h.remember(MARKUP, tags=["<i>tag</i>"])
    h.graph.relate("<svg onload=alert(1)>", "<u>owns</u>", "billing")
    for _ in range(3):
        h.lessons.record_failure(f"Error: {MARKUP}")
    h.lessons.record_success(f"Error: {MARKUP}", "<b>mend</b>")
    h.sessions.start(model="<b>small</b>").end(tests_passing=True)
    h.evolution.propose_draft("rule", "<b>Tabs</b>", MARKUP, confidence=1)
    h.consolidate()
    full, empty = tmp_path / "full.html", tmp_path / "empty.html"
    for namespace, file in ((h.namespace, full), (fresh().namespace, empty)):
        run("hypnoctl", "--home", daemon.home, "-n", namespace, "dashboard", file)

    with sync_playwright() as playwright:
        page, faults = opened(playwright, full, color_scheme="dark")
        for part, text in {
            "namespace": "<b>shop</b>",
            "memories": "</script><img src=x",
            "graph": "<u>owns</u>",
            "failures": "<b>mend</b>",
            "models": "<b>small</b>",
            "proposals": "<b>Tabs</b>",
            "growth": "1 sleep cycle",
        }.items():
            expect(page.locator(f"#{part}")).to_contain_text(text)
        assert page.locator("img, b, i, u").count() == 0
        expect(page.locator("body")).to_have_css("background-color", "rgb(18, 19, 26)")

        page.get_by_text("Show more").click()
        expect(page.locator("#matches")).to_have_text("121 of 121 shown.")
        page.get_by_label("Filter memories").fill("ONERROR img")
        expect(page.locator("#matches")).to_have_text("1 of 1 shown.")
        page.get_by_text("fact 120").click()
        expect(page.locator("#memories")).to_have_text("No memory matches.")
        assert faults == []

        page.goto(empty.as_uri())
        expect(page.locator("#growth")).to_have_text("Nothing has been remembered yet.")
        assert faults == [empty.as_uri()]
