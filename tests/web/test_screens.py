"""The jobs of each screen but Memories, and what holds for them all."""

import re
from datetime import UTC, datetime

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import eventually

from .parts import agree, click, detail, rows
from .serving import MARKUP, serving


def moved(h):
    h.remember("Hi! I live in Berlin.", "message", at=datetime(2025, 1, 6, tzinfo=UTC))
    h.remember("Big news: I moved to Lisbon.", "message", at=datetime(2025, 3, 3, tzinfo=UTC))


def test_a_fact_shows_its_origins_and_is_corrected_or_rejected(visit, page, h):
    moved(h)
    h.consolidate()
    visit("beliefs")
    fact = rows(page, "Facts")
    fact.get_by_text("From 1 memory").click()
    expect(fact.locator("blockquote")).to_contain_text(["Big news", "I live in Berlin."])

    click(fact, "Correct")
    page.get_by_label("Text of the fact").fill("I moved to Porto.")
    h.facts.correct(next(h.facts.list()).id, "I moved to Faro.")
    click(fact, "Save")
    expect(fact.get_by_role("alert").first).to_contain_text("Faro")
    click(fact, "Save mine instead")
    expect(page.locator("pre")).to_contain_text("Porto")

    click(fact, "Reject")
    expect(page.locator("pre")).not_to_contain_text("Porto")
    page.get_by_role("link", name="Rejected").click()
    click(fact.filter(has_text="Porto"), "Restore")
    eventually(lambda: "Porto" in h.profile().text)


def test_why_shows_the_context_its_reasons_and_what_missed(visit, page, h):
    notes = [f"Refunds in region {n} need approval by the {n}th team's lead" for n in range(4, 14)]
    h.remember_many({"text": text} for text in notes)
    visit("why", budget=100)
    page.get_by_role("searchbox").fill("who approves refunds?")
    expect(rows(page, "In the context").first).to_contain_text("has the words")
    expect(rows(page, "Just missed").first).to_contain_text("did not fit")
    given = h.context("who approves refunds?", budget=100, touch=False).text
    assert page.locator("pre").text_content() == given
    assert {each.uses for each in h.memories.list()} == {0}


def test_why_shows_what_hooks_injected(visit, page, h):
    h.remember("Never retry a refund without an idempotency key")
    session = h.sessions.start()
    session.add_message("user", "May I retry a refund?")
    h.coding.advise(session.id, "May I retry a refund?")
    visit("why", view="hooks")
    expect(rows(page, "Injections")).to_contain_text(
        re.compile("May I retry a refund.*idempotency key.*has the words")
    )


def test_a_cycle_is_tried_run_and_undone(visit, page, h):
    moved(h)
    visit("sleep")
    click(page, "Dry run")
    expect(detail(page)).to_contain_text("A real cycle would do this. 2 facts learned")
    assert list(h.facts.list()) == []
    click(page, "Sleep now")
    expect(detail(page).get_by_role("button", name="Undo this cycle")).to_be_visible()
    expect(detail(page)).to_contain_text("I moved to Lisbon.")
    click(page, "Undo this cycle")
    expect(rows(page, "Cycles").first).to_contain_text("undone")
    assert list(h.facts.list()) == []


def test_proposals_are_decided_by_keyboard(visit, page, h):
    h.remember("I live in Berlin.", "belief", at=datetime(2025, 1, 6, tzinfo=UTC))
    h.remember("I moved to Lisbon.", "message", at=datetime(2025, 3, 3, tzinfo=UTC))
    h.consolidate()
    h.evolution.propose_draft("rule", "Use tabs", "# Tabs", confidence=1)
    visit("review")
    waiting = rows(page, "Proposals")
    expect(waiting).to_have_count(2)
    expect(page.locator(".sides")).to_contain_text(re.compile("First.*Berlin.*Second.*Lisbon"))
    expect(waiting).to_contain_text(["This page writes no file", "Keep the first as history"])
    first, second = (each.id for each in h.proposals.list())

    for key, left in [("j", 2), ("a", 1), ("r", 0)]:
        page.keyboard.press(key)
        expect(waiting).to_have_count(left)
    assert [h.proposals.get(id).status for id in (first, second)] == ["approved", "rejected"]
    page.get_by_role("link", name="Approved").click()
    click(waiting, "Revert")
    eventually(lambda: h.proposals.get(first).status == "reverted")


def test_the_last_approval_is_undone_by_keyboard(visit, page, h):
    proposal = h.evolution.propose_draft("rule", "Use tabs", "# Tabs", confidence=1)
    visit("review")
    expect(rows(page, "Proposals")).to_have_count(1)
    page.keyboard.type("ja")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    page.keyboard.press("u")
    expect(page.get_by_text("Undone. It will not be proposed again.")).to_be_visible()
    assert h.proposals.get(proposal).status == "reverted"
    page.get_by_role("link", name="Reverted").click()
    expect(rows(page, "Proposals")).to_contain_text("Use tabs")


def test_a_wrong_fix_and_a_wrong_lesson_are_removed(visit, page, h):
    h.lessons.record_success("KeyError: 'port'", "Set PORT")
    h.lessons.record_success("KeyError: 'port'", "Reboot")
    visit("lessons")
    click(page, "Remove the fix: Reboot")
    agree(page, "Remove")
    expect(rows(page, "Lessons")).not_to_contain_text("Reboot")
    expect(rows(page, "Lessons")).to_contain_text("Set PORT")
    click(page, "Remove the lesson: KeyError: 'port'")
    agree(page, "Remove")
    expect(page.get_by_text("No lessons yet")).to_be_visible()


def test_a_session_is_read_and_erased(visit, page, h):
    session = h.sessions.start(title="Refunds")
    session.add_message("user", "Why did it fail?")
    session.update(decisions=[("Store cents", "floats lost one")], pending=["Receipts"])
    visit("sessions")
    page.get_by_role("link", name="Refunds").click()
    expect(detail(page)).to_contain_text(re.compile("Receipts.*floats lost one.*Why did it fail"))
    click(page, "Erase")
    agree(page, "Erase")
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    assert list(h.memories.list()) == []


def test_the_graph_is_walked_and_mended(visit, page, h):
    h.graph.relate("checkout", "calls", "billing")
    h.graph.relate("billing", "stores_in", "Postgres")
    visit("graph", q="checkout")
    rows(page, "Entities").first.get_by_role("link").click()
    page.get_by_role("group", name="around checkout").get_by_role("link", name="billing").click()
    drawn = page.get_by_role("group", name="around billing").get_by_role("link")
    expect(drawn).to_contain_text(["checkout", "Postgres"])

    click(page, "Remove: billing stores in Postgres")
    agree(page, "Remove")
    expect(drawn).to_have_count(1)
    click(page, "Remove this entity")
    agree(page, "Remove")
    eventually(lambda: h.graph.get("billing") is None)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_drawing_fits_and_says_what_it_leaves_out(visit, page, h, width):
    h.graph.relate("checkout", "calls", "billing")
    for n in range(12):
        h.graph.relate("billing", "notifies", f"service {n}")
    page.set_viewport_size({"width": width, "height": 1000})
    visit("graph", id=h.graph.get("billing").id)
    expect(page.get_by_role("group", name="around billing")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("2 more are in the list below.")).to_be_visible()


def test_health_says_what_is_degraded_and_runs_the_checks(start, page, tmp_path):
    daemon = start({"model": {"name": str(tmp_path / "no-such-model")}})
    (problem,) = eventually(
        lambda: [it for it in daemon.client().status().degraded if "no-such" in it]
    )
    with serving(daemon.home) as server:
        server.sign_in(page)
        page.get_by_role("link", name="Health").click()
        expect(page.locator(".verdict")).to_contain_text(problem.replace("`", ""), ignore_case=True)
        click(page, "Run the checks")
        expect(page.get_by_role("columnheader", name="Result")).to_be_visible()
        page.get_by_role("button", name="Pause").first.click()
        expect(page.get_by_role("button", name="Resume")).to_have_count(1)


def full_of_markup(h):
    """Fill a namespace, and return each screen's address."""
    h.remember(MARKUP, tags=["<u>tag</u>"], author="<u>Ann</u>")
    session = h.sessions.start(title=MARKUP, model="<u>small</u>")
    message = session.add_message("user", f"Is {MARKUP} safe?")
    h.facts.add(MARKUP)
    h.graph.relate(MARKUP, "<u>owns</u>", "billing")
    h.lessons.record_success(f"Error: {MARKUP}", MARKUP)
    h.evolution.propose_draft("rule", MARKUP, MARKUP, confidence=1)
    h.remember("I live in <u>Berlin</u> near <img src=x onerror=alert(1)>.", "fact")
    return {
        "memories": {"id": message},
        "beliefs": {},
        "why": {"q": "onerror alert"},
        "sleep": {"id": h.consolidate().id},
        "review": {},
        "lessons": {},
        "sessions": {"id": session.id},
        "graph": {"id": h.graph.get("billing").id},
    }


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_screen_keeps_text_as_text_fits_and_is_accessible(visit, page, h, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    for screen, params in (full_of_markup(h) | {"health": {}}).items():
        visit(screen, **params)
        expect(page).to_have_title(re.compile(h.namespace))
        expect(page.locator("main")).to_contain_text(
            "Version" if screen == "health" else "<img src=x"
        )
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.locator("img, u").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width, screen
        found = Axe().run(page)
        assert found.violations_count == 0, f"{screen}: {found.generate_report()}"
