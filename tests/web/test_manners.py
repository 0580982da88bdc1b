"""The page keeps the reader's place, by mouse, by keyboard and on a phone."""

import re

import pytest
from playwright.sync_api import expect

from .parts import click, detail, rows
from .serving import serving

PHONE = {"width": 360, "height": 700}


def routes(h, count, name="Route"):
    h.remember_many({"text": f"{name} {n}"} for n in range(count))


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def test_acting_far_down_a_busy_list_keeps_the_place_and_the_ticks(visit, page, h):
    routes(h, 60)
    visit("memories")
    link(page, "Route 20").click()
    page.get_by_label("Select: Route 21").check()
    routes(h, 70, "Detour")
    expect(page.get_by_role("button", name=re.compile(" new$"))).to_be_visible()
    place = link(page, "Route 21").bounding_box()

    click(detail(page), "Forget")
    expect(link(page, "Route 20")).to_have_count(0)
    expect(page.get_by_label("Select: Route 21")).to_be_checked()
    assert link(page, "Route 21").bounding_box() == place
    page.keyboard.press("u")
    expect(link(page, "Route 20")).to_be_visible()
    click(page, "Show more")
    expect(rows(page, "Memories").get_by_role("link")).to_have_text(
        [f"Route {n}" for n in reversed(range(60))]
    )


def test_a_message_at_the_end_of_a_long_session_is_announced(visit, page, h):
    session = h.sessions.start()
    for n in range(55):
        session.add_message("user", f"Turn {n}")
    visit("sessions", id=session.id)
    click(page, "Show more")
    expect(rows(page, "Messages")).to_have_count(55)
    session.add_message("user", "One more thing")
    click(page, "1 new")
    expect(rows(page, "Messages").last.get_by_role("link")).to_be_focused()
    expect(rows(page, "Messages").last).to_contain_text("One more thing")


def test_a_context_that_is_being_read_waits_to_change(visit, page, h):
    h.remember("Refunds need approval")
    visit("why", q="refunds")
    lines = rows(page, "In the context")
    lines.hover()
    h.remember("Refunds go back to the card")
    expect(page.get_by_role("button", name="Show what changed")).to_be_visible()
    expect(lines).to_have_count(1)
    click(page, "Show what changed")
    expect(lines).to_have_count(2)


def test_an_entry_opens_at_its_top_on_a_phone_and_closes_to_its_row(visit, page, h):
    h.remember("A long story. " * 900)
    routes(h, 30)
    page.set_viewport_size(PHONE)
    visit("memories")
    story = rows(page, "Memories").last.get_by_role("link")
    story.click()
    for name in ("Close", "Edit"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport()
    page.go_back()
    expect(story).to_be_in_viewport()


def test_notices_cover_no_control_on_a_phone(start, page):
    daemon = start()
    routes(daemon.client("served"), 30)
    page.set_viewport_size(PHONE)
    with serving(daemon.home) as server:
        server.sign_in(page)
        page.get_by_label("Select: Route 29").check()
        click(page, "Forget")
        expect(link(page, "Route 29")).to_have_count(0)
        page.get_by_label("Select: Route 28").check()
        daemon.kill()
        expect(page.get_by_text("The daemon is away.")).to_be_visible()
        top, bottom = (page.locator(each).bounding_box() for each in (".side", ".selection"))
        for notice in (".toast", ".banner"):
            box = page.locator(notice).bounding_box()
            assert top["y"] + top["height"] <= box["y"] <= bottom["y"] - box["height"]


def test_a_link_in_an_open_entry_keeps_a_later_search(visit, page, h):
    session = h.sessions.start()
    said = [session.add_message("user", text) for text in ("Why the refund?", "It broke")]
    visit("memories", id=said[0])
    expect(page.locator(".turn")).to_have_count(2)
    page.get_by_role("searchbox").fill("refund")
    expect(page).to_have_url(re.compile("q=refund"))
    page.locator(".turn").last.click()
    expect(detail(page)).to_contain_text(said[1])
    expect(page.get_by_role("searchbox")).to_have_value("refund")


def test_a_date_is_typed(visit, page, h):
    h.remember("Written today")
    visit("memories")
    page.get_by_text("Filters").click()
    page.get_by_label("To", exact=True).press_sequentially("01012020", delay=50)
    expect(page.get_by_label("To", exact=True)).to_have_value("2020-01-01")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.go_back()
    expect(rows(page, "Memories")).to_have_count(1)


def test_keys_work_wherever_the_focus_is(visit, page, h):
    memory = h.remember("Route 1")
    visit("memories", id=memory.id)
    page.get_by_label("Select: Route 1").check()
    page.keyboard.press("Escape")
    expect(detail(page)).to_be_hidden()

    h.evolution.propose_draft("rule", "Use tabs", "# Tabs")
    visit("review")
    expect(rows(page, "Proposals")).to_have_count(1)
    page.locator("main").click(position={"x": 5, "y": 5})
    page.keyboard.type("jr")
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_a_question_does_not_outlive_its_screen(visit, page, h):
    session = h.sessions.start()
    visit("sessions", id=session.id)
    click(page, "Erase")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert h.sessions.get(session.id)


@pytest.mark.parametrize("screen", ["memories", "sessions", "graph"])
def test_a_link_to_what_is_gone_says_so(visit, page, screen):
    visit(screen, id="01ARZ3NDEKTSV4RRFFQ69G5FAV")
    expect(detail(page)).to_contain_text("is gone")
