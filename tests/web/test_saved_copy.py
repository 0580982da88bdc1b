"""`hypnoctl dashboard FILE`."""

from playwright.sync_api import expect

from tests.support import run

from .parts import click, rows
from .test_screens import full_of_markup


def saved(daemon, h, file):
    result = run("hypnoctl", "--home", daemon.home, "-n", h.namespace, "dashboard", file)
    assert result.returncode == 0, result.stderr
    return file.as_uri()


def test_it_shows_every_screen_offline_and_changes_nothing(daemon, fresh, page, tmp_path):
    h = fresh().scoped("<u>shop</u>")
    h.remember_many({"text": f"Route {n}"} for n in range(70))
    screens = full_of_markup(h)
    del screens["why"]
    address, asked = saved(daemon, h, tmp_path / "shop.html"), []
    page.context.set_offline(True)
    page.on("request", lambda request: asked.append(request.url))
    for screen, params in screens.items():
        page.goto(f"{address}#/{screen}?id={params.get('id', '')}")
        expect(page.locator("main")).to_contain_text("<img src=x")
        assert page.locator("img, u, .writes:visible, .problem:visible").count() == 0

    page.get_by_role("link", name="Health").click()
    expect(page.locator(".figures")).to_contain_text("74")
    page.get_by_role("link", name="Memories").click()
    click(page, "Show more")
    expect(rows(page, "Memories")).to_have_count(74)
    page.get_by_role("searchbox").fill("ROUTE 69")
    expect(rows(page, "Memories")).to_have_count(1)
    assert asked == [address]
    assert {each.uses for each in h.memories.list()} == {0}


def test_an_empty_namespace_says_so(daemon, h, page, tmp_path):
    page.goto(saved(daemon, h, tmp_path / "empty.html"))
    expect(page.get_by_text("No memories here yet")).to_be_visible()
