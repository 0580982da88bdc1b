"""Files as people save them: encodings, titles, short dates, numbers and private blocks."""

import sqlite3
from contextlib import closing

import pytest

from tests.support import texts


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1252", text) for text in ("Zürich", "Crème à 5 €", "São João", "Price £5", "Ærø")),
        ("cp1250", "Zażółć gęślą jaźń w środę w Łodzi"),
        ("cp1251", "Релиз выходит во вторник"),
        ("cp932", "リリースは火曜日に行います"),
        ("utf-16-le", "Zürich"),
        ("utf-32", "Zürich"),
    ],
)
def test_an_encoding_is_detected(saved, load_twice, h, encoding, text):
    load_twice(saved(f"id;text\r\n1;plain\r\n2;{text}\r\n", encoding=encoding))
    assert set(texts(h.memories.list())) == {"plain", text}


def test_an_accent_far_into_a_file(saved, load, h):
    load(saved("text\n" + (" " * 99 + "\n") * 5_000 + "Crème\n", encoding="cp1252"))
    assert texts(h.memories.list()) == ["Crème"]


def test_an_encoding_can_be_named(saved, load, h):
    file = saved("- Café in Zürich\n", "a.md", "mac_roman")
    assert "not an encoding" in load(file, "--encoding", "base64", status=1)
    load(file, "--encoding", "mac_roman")
    assert texts(h.notes.list()) == ["Café in Zürich"]


def test_a_stray_byte_spoils_only_its_row(tmp_path, load, h):
    (file := tmp_path / "a.csv").write_bytes("text\nZürich\n".encode() + b"caf\xe9\n")
    assert load(file, status=1)["sources"][0]["problems"][0]["place"] == "line 3"
    assert texts(h.memories.list()) == ["Zürich"]
    load(file, "--lenient")


def test_a_code_page_in_a_database(database, load, h):
    file = database(LearningFailure=[{"id": 1, "failureReason": ""}])
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(
            "UPDATE LearningFailure SET failureReason = CAST(? AS TEXT)", [b"caf\xe9"]
        )
    load(file)
    assert "café" in b"".join(page.lines for page in h.transfer.export()).decode()


@pytest.mark.parametrize(
    "content",
    [
        "Memory;;\nid;text;date\n1;one;\n2;memory;\n",
        "Content,,\nExported by,Ann,\n,,\nteam,memory\na,one\nb,memory\n",
        "Memory,March\nid,text\n1,one\n2,memory\n",
        "Memory\n\ntext\none\nmemory\n",
        "Text\nteam\tcontent\na\tone\nb\tmemory\n",
        "team,content\na,one\ntext,memory\n",
        "memory,team\none,a\nmemory,text\n",
    ],
)
def test_the_header_is_told_from_titles_and_rows(saved, load, h, content):
    load(saved(content))
    assert sorted(texts(h.memories.list())) == ["memory", "one"]


@pytest.mark.parametrize(
    ("dates", "options", "first"),
    [
        (["26-03-04"], [], None),
        (["26.03.04 09:30", "26.03.31"], [], None),
        (["Wed 26/03/04", "25/01/2026"], [], None),
        (["01/02/2026", "13/01/2026", "01/13/2026"], [], None),
        (["26-03-04"], ["--year-first"], "2026-03-04"),
        (["26-Mar-04"], ["--year-first"], "2026-03-04"),
        (["04-03-26"], ["--day-first"], "2026-03-04"),
        (["26-03-04", "99-12-31"], [], "2026-03-04"),
        (["04/03/2026", "25/03/2026"], [], "2026-03-04"),
        (["03/04/26", "03/25/26"], [], "2026-03-04"),
        (["04.03.2026"], [], "2026-03-04"),
    ],
)
def test_a_short_date_is_decided_by_its_column_or_refused(saved, load, h, dates, options, first):
    rows = "".join(f"row {number},{date}\n" for number, date in enumerate(dates))
    load(saved(f"text,date\n{rows}"), *options, status=0 if first else 1)
    assert {m.text: f"{m.at:%F}" for m in h.memories.list()}.get("row 0") == first


def test_numbers_are_numbers_and_labels_stay_text(saved, load, h):
    load(
        saved(
            "id;text;rent;area;floor;zip;door;ownerId;card\n"
            "1;1,50;1.200;45,5;-1;90210;007;5;4111111111111111\n"
            "2;b;900;n/a;10;10115;12;6;1\n"
            "3;c;about 5\n"
        )
    )
    (found,) = h.memories.list(where={"rent": {"$gt": 1000}})
    assert found.text == "1,50"
    assert found.metadata == {
        "id": "1",
        "rent": 1200,
        "area": 45.5,
        "floor": -1,
        "zip": "90210",
        "door": "007",
        "ownerId": "5",
        "card": "4111111111111111",
    }


def test_a_doubtful_number_stays_text(saved, load, h):
    load(saved("text;rent\na;1.200\n"))
    assert [m.metadata for m in h.memories.list()] == [{"rent": "1.200"}]


@pytest.mark.parametrize(
    "block",
    [
        "<private>\n\ngate 4921x\n\n</private>",
        "- <private>a\n- gate 4921x\n- b</private>",
        "<PRIVATE>\n## Gate 4921x\n\n<private>a</private>\n\n```\n4921x\n```\n</PRIVATE>",
    ],
)
def test_a_private_block_may_span_notes(saved, load_twice, h, block):
    load_twice(saved(f"# Home\n\nBefore\n\n{block}\n\n<private>Ann</private>: after\n", "a.md"))
    assert [(m.section, m.text) for m in h.notes.list()] == [
        ("Home", "Before"),
        ("Home", "[REDACTED]: after"),
    ]
    assert b"4921x" not in b"".join(page.lines for page in h.transfer.export())


def test_a_private_block_that_is_never_closed_is_reported(saved, load, h):
    report = load(saved("Before\n\n<private>\n\ngate 4921x\n", "a.md"), status=1)
    assert "never closed" in report["sources"][0]["error"]
    assert texts(h.notes.list()) == ["Before"]


def test_prose_under_a_title_is_no_table(saved, load, h):
    load(saved("Memory\n\n- Before\n\n<private>\ngate 4921x\n</private>\n", "a.txt"))
    assert texts(h.notes.list()) == ["Memory", "Before"]
