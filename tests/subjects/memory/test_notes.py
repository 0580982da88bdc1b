from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import hypnod
from tests.support import eventually, files_holding, texts


def test_a_diff_removes_whole_notes_and_reports_the_rest(h):
    h.notes.apply({"important facts": ["Ann likes tea", "Ann likes tea cakes"], "Pets": ["A cat"]})
    applied = h.notes.apply(["Pricing"], ["Ann likes tea.", "likes", ("Key Topics", "A cat")])
    assert (len(applied.removed_ids), applied.unmatched) == (1, ["likes", "A cat"])
    assert h.notes.render() == Path(h.notes.path()).read_text()
    assert h.notes.render() == (
        "# Notes\n\n## Key Topics\n\n- Pricing\n\n## Important Facts\n\n- Ann likes tea cakes\n\n"
        "## Pets\n\n- A cat\n"
    )
    assert h.recall("kitten")[0].memory.section == "Pets"


def test_a_diff_is_atomic(h):
    h.cherish(h.notes.apply(["keep me"]).added[0].id)
    with pytest.raises(hypnod.FailedPrecondition, match="cherished"):
        h.notes.apply(["new"], ["keep me"])
    assert texts(h.notes.list()) == ["keep me"]


def test_replacing_a_section_keeps_what_stays(start):
    h = start().client()
    stays = h.notes.apply({"A": ["stays", "goes"], "B": [f"b{n}" for n in range(150)]}).added[0]
    first = h.notes.replace_section("A", ["stays", "comes"], request_id="r")
    assert h.notes.replace_section("A", ["stays", "comes"], request_id="r") == first
    assert (first.added[0].id, texts(h.notes.list("A"))) == (stays.id, ["comes", "stays"])
    assert (
        texts(h.notes.list())[2:] == texts(h.notes.list("B")) == [f"b{149 - n}" for n in range(150)]
    )


def test_the_file_follows_changes_by_any_route_and_erasing(start):
    daemon = start()
    h = daemon.client("../Zanzibar quux/é")
    first, second = h.notes.apply(["at dawn", "wombat"]).added
    file = Path(h.notes.path())
    assert file.parent.parent == daemon.home / "reports"
    h.memories.revise(first.id, "at dusk")
    eventually(lambda: "at dusk" in file.read_text())
    h.memories.erase(second.id)
    assert files_holding(daemon.home, "wombat") == []
    h.namespaces.erase(h.namespace)
    assert list((daemon.home / "reports").iterdir()) == []


MARKUP = [
    "#",
    "- ",
    "1. ",
    "1)",
    "```",
    "<b>",
    "[a](b)",
    "*",
    "_",
    "===",
    "---",
    "\n",
    "    ",
    "&amp;",
    "\\",
    ">",
    "a",
    "|",
    "+ ",
]


@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=6).map("".join).filter(str.strip))
def test_stored_text_stays_text(h, text):
    h.notes.replace_section("S", [text])
    tokens = MarkdownIt().parse(h.notes.render())
    blocks = [token.type for token in tokens if token.nesting == 1]
    assert blocks == ["heading_open"] * 2 + ["bullet_list_open", "list_item_open", "paragraph_open"]
    inline = [token for token in tokens if token.type == "inline"][-1].children
    assert {token.type for token in inline} <= {"text", "softbreak"}
    assert " ".join(token.content for token in inline).split() == text.split()
