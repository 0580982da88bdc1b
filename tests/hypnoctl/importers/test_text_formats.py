import json
import subprocess
from datetime import UTC, datetime

import pytest

from hypnoctl.importers.times import microseconds
from tests.support import BIN, eventually, run, texts

THEN = datetime(2026, 1, 25, 9, 30, tzinfo=UTC)
CSV = """id,text,created_at,team
1,"Zürich, ""old"" town",2026-01-25 09:30:00,a
2,Same,,b
3,Same,,b
"""


@pytest.mark.parametrize(
    "saved",
    [
        CSV.encode(),
        CSV.encode("utf-8-sig"),
        CSV.replace("\n", "\r\n").encode("utf-16"),
        CSV.replace(",", ";").replace("h; ", "h, ").encode(),
        CSV.replace(",", "\t").replace("h\t ", "h, ").encode(),
        ("My memories\n\n" + CSV.replace("\n", "\n\n,,,\n")).encode(),
        CSV.replace("text,created_at", " Text , Created At").encode(),
        CSV.replace("2026-01-25 09:30:00", "25.01.2026 09:30").encode(),
    ],
    ids=["clean", "bom", "utf-16", "semicolons", "tabs", "title", "case", "dates"],
)
def test_a_csv_as_people_save_it(tmp_path, load_twice, h, saved):
    (tmp_path / "file").write_bytes(saved)
    assert load_twice(tmp_path / "file") == {"memories": 3}
    assert sorted(texts(h.memories.list())) == ["Same", "Same", 'Zürich, "old" town']
    (dated,) = h.memories.list(where={"team": "a"})
    assert dated.at == THEN


@pytest.mark.parametrize(
    "written",
    [
        *(THEN.timestamp(), int(THEN.timestamp() * 1000), str(int(THEN.timestamp()))),
        *("2026-01-25T10:30:00+01:00", "2026/01/25 09:30", "1/25/2026 9:30 AM", "25 Jan 2026 9:30"),
        "Sun Jan 25 2026 11:30:00 GMT+0200 (Eastern European Time)",
        {"$date": {"$numberLong": "1769333400000"}},
    ],
)
def test_times(written):
    assert microseconds(written) == THEN.timestamp() * 10**6


@pytest.mark.parametrize("written", ["01/02/2026", "46047", "March", "soon", "1 May 2026 9:00 CST"])
def test_a_doubtful_time_is_not_guessed(written):
    with pytest.raises(ValueError, match=r"^(is|could|lacks) "):
        microseconds(written)


def test_bad_rows_are_reported_with_their_places(tmp_path, load, h):
    file = tmp_path / "rows.jsonl"
    file.write_bytes(
        b'{"text": "\xc3\xb6ne"}\n{"text": \n[]\n{"text": "caf\xe9"}\n{"text": " "}\n'
        b'{"text": "x", "date": "01/02/2026"}\n{"text": "y", "n": NaN}\n'
        b'{"memory": "half \\ud83d"}\n'
    )
    (source,) = load(file, status=1)["sources"]
    assert [each["place"] for each in source["problems"]] == [f"line {n}" for n in range(2, 8)]
    assert "--day-first" in source["problems"][4]["reason"]
    assert sorted(texts(h.memories.list())) == ["half \ufffd", "öne"]
    load(file, "--day-first", "--strict", status=1)
    assert next(m.at for m in h.memories.list() if m.text == "x").month == 2


@pytest.mark.parametrize(
    "content", [b"", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"a,b\n1,2\n", b'{"a": 1}']
)
def test_an_unknown_format_is_refused_naming_the_known(tmp_path, load, content):
    (tmp_path / "file").write_bytes(content)
    assert "kgents" in load(tmp_path / "file", status=1)


def test_mem0_and_two_files_that_both_count_from_one(jsonl, load, load_twice, h):
    row = {"id": "1", "memory": "Likes tea", "user_id": "ann", "metadata": {"n": 1}}
    load_twice(jsonl(json.dumps({"results": [row]}, indent=2), name="all.json"))
    load(jsonl({"id": "1", "text": "Likes coffee"}))
    assert {m.text: m.metadata for m in h.memories.list()} == {
        "Likes tea": {"id": "1", "user_id": "ann", "n": 1},
        "Likes coffee": {"id": "1"},
    }


def test_the_mcp_memory_server(jsonl, load_twice, h):
    file = jsonl(
        {"type": "relation", "from": "Ann", "to": "Acme", "relationType": "works_at"},
        {"type": "entity", "name": "Ann", "entityType": "person", "observations": ["Speaks Welsh"]},
    )
    assert load_twice(file) == {"entities": 1, "relations": 1}
    assert [(each.type, each.target) for each in h.graph.relations("Ann")] == [("works_at", "Acme")]
    assert texts(h.recall("languages", 1)) == ["Ann: Speaks Welsh"]


def test_markdown(tmp_path, load_twice, h):
    (tmp_path / "core.md").write_text(
        "---\ntitle: x\n---\n# Core\n<!-- a\ncomment -->\n## Build\n* Use make <!-- why "
        "-->\n  always\n"
        "  - nested\n\n1. First\n2. First\n\nA paragraph\nof two lines.\n\n```sh\n# no "
        "heading\n```\n"
    )
    load_twice(tmp_path)
    assert [(m.section, m.cherished) for m in h.notes.list()] == [("Build", True)] * 5
    assert texts(h.notes.list()) == [
        "Use make\nalways\n- nested",
        *("First", "First", "A paragraph\nof two lines.", "```sh\n# no heading\n```"),
    ]


def test_a_folder_of_qq(tmp_path, jsonl, load, load_twice, h):
    (tmp_path / "notes.md").write_text(
        "# Notes\n\nLast updated: 2026-01-25 09:30\n\n## Key Topics\n- In both\n- Only here\n"
    )
    note = {"section": "Key Topics", "updated_at": {"$date": THEN.isoformat()}, "embedding": [1]}
    jsonl(
        {"note_id": "1", "content": "In both", "metadata": {"n": {"$numberInt": "2"}}, **note},
        {"note_id": "2", "content": "Only there", **note},
    )
    jsonl(
        {"_type": "relationship", "source": "Ann", "rel_type": "USES", "target": "Redis"},
        {"_type": "node", "labels": ["Person"], "name": "Ann"},
        name="graph.jsonl",
    )
    (tmp_path / "coder/sessions/s1").mkdir(parents=True)
    said = [{"role": "user", "content": "ok"}] * 2 + [{"role": "assistant", "content": None}]
    jsonl({"messages": said}, name="coder/sessions/s1/history.json")
    (tmp_path / "picture.png").write_bytes(b"\x89PNG")

    report = load(tmp_path)
    assert [each["notes"] for each in report["differences"]] == [["Only there"], ["Only here"]]
    assert report["unknown_files"] == [str(tmp_path / "picture.png")]
    load_twice(tmp_path)
    notes = {m.text: (m.at, m.metadata) for m in h.notes.list()}
    assert (len(notes), notes["In both"]) == (3, (THEN, {"n": 2}))
    assert notes["Only here"][0] == datetime(2026, 1, 25, 9, 30).astimezone()
    assert [each.target for each in h.graph.relations("Ann")] == ["Redis"]
    assert [m.text for m in h.sessions.open("s1").messages()] == ["ok", "ok", ""]


def test_an_interrupted_import_is_finished_by_running_it_again(start, jsonl, tmp_path):
    daemon, file = start(), jsonl(*({"text": "the same words"} for _ in range(4000)))
    h, command = daemon.client(), [BIN / "hypnoctl", "--home", daemon.home, "import", file]
    with subprocess.Popen(command, cwd=tmp_path) as first:
        eventually(lambda: h.status().total)
        first.kill()
    run("hypnoctl", *command[1:], cwd=tmp_path).check_returncode()
    assert h.status().total == 4000


def test_nothing_goes_missing_without_a_word(tmp_path, jsonl, load, h):
    (source,) = load(jsonl({"results": [{"memory": "a"}], "relations": [{}]}))["sources"]
    assert source["tables"]["memories"]["reasons"] == {"in the list 'relations'": 1}
    (source,) = load(jsonl("text,team", "b,x", '"c,x', "d,x", name="a.csv"), status=1)["sources"]
    assert "line 3" in source["error"]
