"""Which rows count as imported before, as edited, or as different."""

import json

import pytest

from hypnoctl.importers.target import digest
from tests.support import texts

UUID = "5f0c9d1e-7b1a-4c55-9a57-0d6a1b2c3d4e"


def imported(report):
    return sum(t["imported"] for each in report["sources"] for t in each["tables"].values())


def history(h):
    (memory,) = h.memories.list()
    return memory.text, set(texts(h.memories.history(memory.id)))


def test_two_files_with_one_id_and_date(jsonl, load, h):
    rows = ("1,Rent is 900,2026-03-04,a", "1,Deploy,2026-03-04,a", "1,Deploy,2026-03-04,b")
    files = [jsonl("id,text,date,team", row, name=f"{n}.csv") for n, row in enumerate(rows)]
    assert [imported(load(file)) for file in files] == [1, 1, 1]
    assert not any(imported(load(file.rename(f"{file}.moved"))) for file in files)
    assert sorted(texts(h.memories.list())) == ["Deploy", "Deploy", "Rent is 900"]


def test_a_file_that_is_edited_in_place(jsonl, load_twice, h):
    for rent in (900, 950, 990):
        load_twice(jsonl("id,text,date", f"1,Rent {rent},2026-03-04", name="a.csv"))
    assert history(h) == ("Rent 990", {"Rent 900", "Rent 950", "Rent 990"})


@pytest.mark.parametrize("id", [UUID, "m1"])
def test_later_exports(jsonl, load, h, id):
    item = {"id": id, "created_at": "2026-03-04T10:00:00Z"}
    edits = (("tea", None), ("coffee", "2026-04-01"), ("tea", "2026-05-01"))
    files = [
        jsonl({"results": [item | {"memory": text, "updated_at": at}]}, name=f"{at}.json")
        for text, at in edits
    ]
    for file, (text, _) in zip(files, edits, strict=True):
        assert imported(load(file)) == 1
        assert history(h)[0] == text
    assert not any(imported(load(file)) for file in files)
    assert history(h) == ("tea", {"tea", "coffee"})


def test_an_older_export_goes_into_the_history(jsonl, load_twice, h):
    item = {"id": UUID, "created_at": "2026-03-04"}
    load_twice(jsonl(item | {"memory": "coffee", "updated_at": "2026-04-01"}))
    load_twice(jsonl(item | {"memory": "tea"}))
    assert history(h) == ("coffee", {"tea", "coffee"})


def test_a_repeat_leaves_a_revision_alone(jsonl, load, h):
    load(file := jsonl({"id": UUID, "memory": "tea"}))
    h.memories.revise(next(iter(h.memories.list())).id, "coffee")
    assert not imported(load(file))


def test_an_edited_note_of_qq(jsonl, load_twice, h):
    for text in ("tea", "coffee"):
        load_twice(jsonl({"note_id": "0123456789abcdef", "content": text}))
    assert history(h) == ("coffee", {"tea", "coffee"})


def test_what_the_first_release_imported_is_known(jsonl, load, h):
    at = 1772582400 * 10**6
    record = {"record": "memory", "id": digest(h.namespace, digest("1", at, ""), 1), "at": at}
    record |= {"text": "Rent", "metadata": {"id": "1", "sum": "900.50"}}
    h.transfer.import_records([json.dumps(record).encode()])
    assert not imported(load(jsonl("id,text,date,sum", "1,Rent,2026-03-04,900.50", name="a.csv")))


def test_two_data_with_one_id_and_date(jsonl, load, h):
    row = {"id": "a", "created_at": 1772582400, "causal_parent": None}
    files = [jsonl(row | {"content": its}, name=f"{its}.jsonl") for its in ("b25l", "dHdv")]
    assert [imported(load(file)) for file in files * 2] == [1, 1, 0, 0]
    assert {each.content for each in h.data.list()} == {b"one", b"two"}
