"""The Memories screen, and how the page follows the daemon."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support import eventually, files_holding, texts

from .parts import agree, click, detail, rows
from .serving import serving


def test_search_filter_and_go_back_without_counting_a_use(visit, page, h):
    said = h.remember(
        "Orders are kept in Postgres", "fact", at=datetime(2025, 3, 3, 12, tzinfo=UTC)
    )
    h.remember("Lunch is at noon", "message", author="Ann", session="s1")
    visit("memories")
    found = rows(page, "Memories")
    expect(found).to_contain_text(["Lunch", "Orders"])

    page.keyboard.press("/")
    page.keyboard.type("which database?")
    expect(found.first).to_contain_text("Orders")
    found.first.get_by_role("link").click()
    expect(detail(page)).to_contain_text(said.id)
    page.reload()
    expect(detail(page)).to_contain_text(said.id)
    page.go_back()
    expect(detail(page)).to_be_hidden()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")

    page.get_by_text("Filters").click()
    page.get_by_label("Kind").select_option("fact")
    expect(found).to_have_count(1)
    for params, text in [
        ({"author": "Ann"}, "Lunch"),
        ({"since": "2025-03-02", "until": "2025-03-04"}, "Orders"),
        ({"session": "s1"}, "Lunch"),
    ]:
        visit("memories", **params)
        expect(found.first).to_contain_text(text)
        expect(found).to_have_count(1)
    assert [each.uses for each in h.memories.list()] == [0, 0]


def test_add_edit_cherish_forget_and_erase_one(visit, page, h, daemon):
    visit("memories")
    expect(page.get_by_text("No memories here yet")).to_be_visible()
    click(page, "Add a memory")
    page.get_by_label("New memory").fill("The gate code is quokka")
    page.keyboard.press("Control+Enter")
    rows(page, "Memories").get_by_role("link").click()

    click(page, "Edit")
    page.get_by_label("Text of the memory").fill("The gate code is wombat")
    click(page, "Save")
    expect(detail(page).locator(".timeline li")).to_contain_text(["wombat", "quokka"])
    click(page, "Cherish")
    expect(rows(page, "Memories")).to_contain_text("cherished")
    expect(page.get_by_role("button", name="Forget")).to_have_count(0)
    click(page, "Stop cherishing")

    click(page, "Forget")
    expect(rows(page, "Memories")).to_have_count(0)
    click(page, "Undo")
    expect(rows(page, "Memories")).to_have_count(1)

    click(page, "Erase")
    agree(page, "Cancel")
    assert texts(h.memories.list()) == ["The gate code is wombat"]
    click(page, "Erase")
    agree(page, "Erase")
    expect(page.get_by_text("Erased 1 memory.")).to_be_visible()
    assert files_holding(daemon.home, "gate code is quokka") == []


def test_forget_restore_and_erase_many(visit, page, h):
    h.remember_many({"text": f"Route {n}"} for n in range(3))
    visit("memories")
    bar = page.get_by_role("toolbar")
    page.get_by_label("Select: Route 0").check()
    page.get_by_label("Select: Route 1").check()
    click(bar, "Forget")
    expect(rows(page, "Memories")).to_have_count(1)
    expect(page.get_by_label("Select: Route 2")).to_be_focused()

    visit("memories", hidden="yes")
    page.get_by_label("Select: Route 0").check()
    click(bar, "Restore")
    expect(rows(page, "Memories")).to_have_count(1)
    assert sorted(texts(h.memories.list())) == ["Route 0", "Route 2"]

    visit("memories")
    page.get_by_label("Select: Route 2").check()
    click(bar, "All")
    click(bar, "Erase")
    agree(page, "Erase")
    expect(page.get_by_text("Erased 2 memories.")).to_be_visible()
    assert list(h.memories.list()) == []


def test_a_message_opens_in_its_conversation(visit, page, h):
    session = h.sessions.start()
    said = [session.add_message("user", f"Turn {n}") for n in range(12)]
    visit("memories", id=said[5])
    expect(page.locator(".turn")).to_contain_text([f"Turn {n}" for n in range(2, 9)])
    expect(page.locator(".turn[aria-current]")).to_contain_text("Turn 5")


def test_the_picker_changes_the_namespace(visit, page, h, fresh):
    other = fresh()
    h.remember("Ours")
    other.remember("Theirs")
    visit("memories")
    page.get_by_label("Namespace").select_option(other.namespace)
    expect(rows(page, "Memories")).to_contain_text("Theirs")
    other.remember("And one more")
    expect(rows(page, "Memories")).to_have_count(2)


def test_new_rows_wait_while_the_reader_is_further_down(visit, page, h):
    h.remember_many({"text": f"Route {n}"} for n in range(70))
    visit("memories")
    click(page, "Show more")
    expect(rows(page, "Memories")).to_have_count(70)
    reading = page.get_by_role("link", name="Route 30")
    reading.scroll_into_view_if_needed()
    place = reading.bounding_box()

    h.remember_many({"text": f"Detour {n}"} for n in range(2))
    expect(page.get_by_role("button", name="2 new")).to_be_visible()
    assert reading.bounding_box() == place
    click(page, "2 new")
    expect(rows(page, "Memories").first).to_contain_text("Detour")


def test_an_edit_that_lost_a_race_keeps_the_text(visit, page, h):
    memory = h.remember("We deploy on Mondays")
    visit("memories", id=memory.id)
    click(page, "Edit")
    typed = page.get_by_label("Text of the memory")
    typed.fill("We deploy on Fridays")
    h.memories.revise(memory.id, "We deploy on Tuesdays")
    expect(rows(page, "Memories")).to_contain_text("Tuesdays")
    expect(typed).to_be_focused()

    visit("health")
    page.go_back()
    click(page, "Save")
    expect(detail(page).get_by_role("alert").filter(has_text="changed")).to_contain_text("Tuesdays")
    expect(typed).to_have_value("We deploy on Fridays")
    click(page, "Save mine instead")
    eventually(lambda: texts(h.memories.list()) == ["We deploy on Fridays"])


def test_a_token_of_ones_own_signs_in(start, page):
    daemon = start()
    file = daemon.home / "serve.token"
    file.touch(0o600)
    file.write_text("made+by/openssl+rand+base64=")
    with serving(daemon.home) as server:
        page.goto(server.address("health", "served"))
        page.get_by_label("Token").fill(server.token)
        click(page, "Sign in")
        expect(page.get_by_role("heading", name="Health")).to_be_visible()


def test_it_says_when_the_daemon_or_the_server_is_away(start, page):
    daemon = start()
    h = daemon.client("served")
    h.remember("From before")
    with serving(daemon.home) as server:
        server.sign_in(page)
        expect(rows(page, "Memories")).to_have_count(1)
        daemon.kill()
        expect(page.get_by_text("The daemon is away.")).to_be_visible()
        click(page, "Add a memory")
        page.get_by_label("New memory").fill("Typed meanwhile")
        click(page, "Save")
        expect(page.get_by_text("Not saved.")).to_be_visible()

        daemon.start()
        expect(page.get_by_text("The daemon is away.")).to_be_hidden()
        click(page, "Save")
        expect(rows(page, "Memories")).to_contain_text(["Typed meanwhile", "From before"])
    expect(page.get_by_text("The page's server is away.")).to_be_visible()

    with serving(daemon.home, port=server.url.rpartition(":")[2]) as again:
        expect(page.get_by_text("The server has restarted.")).to_be_visible()
        other = page.context.new_page()
        other.goto(again.url)
        other.get_by_label("Token").fill("a guess")
        click(other, "Sign in")
        expect(other.get_by_role("alert")).to_have_text("That is not the token.")
        other.get_by_label("Token").fill(again.token)
        click(other, "Sign in")
        expect(page.get_by_text("The server has restarted.")).to_be_hidden()


def test_saving_again_after_a_lost_reply_adds_it_once(visit, page, h):
    visit("memories")
    page.route("**/Remember", lambda route: (route.fetch(), route.abort()), times=1)
    click(page, "Add a memory")
    page.get_by_label("New memory").fill("Said once")
    page.locator(".editor select").select_option("message")
    click(page, "Save")
    expect(page.get_by_text("Not saved.")).to_be_visible()
    click(page, "Save")
    expect(page.get_by_text("Remembered.")).to_be_visible()
    assert texts(h.memories.list()) == ["Said once"]


def test_saving_an_edit_again_after_a_lost_reply_is_no_conflict(visit, page, h):
    memory = h.remember("We deploy on Mondays")
    visit("memories", id=memory.id)
    page.route("**/Revise", lambda route: (route.fetch(), route.abort()), times=1)
    click(page, "Edit")
    typed = page.get_by_label("Text of the memory")
    typed.fill("We deploy on Fridays")
    click(page, "Save")
    expect(page.get_by_text("Not saved.")).to_be_visible()
    click(page, "Save")
    expect(typed).to_have_count(0)
    assert texts(h.memories.history(memory.id)) == ["We deploy on Mondays", "We deploy on Fridays"]


def test_erasing_a_memory_drops_what_was_typed_for_it(visit, page, h):
    warns = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    visit("memories", id=h.remember("We deploy on Mondays").id)
    click(page, "Edit")
    page.get_by_label("Text of the memory").fill("We deploy on Fridays")
    assert page.evaluate(warns)
    click(detail(page), "Erase")
    click(page.get_by_role("dialog"), "Erase")
    expect(page.get_by_text("Erased 1 memory.")).to_be_visible()
    assert not page.evaluate(warns)
