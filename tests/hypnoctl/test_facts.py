import json

from tests.subjects.facts.telling import BERLIN, LISBON, OSLO, fact, homes, moved, say, standing


def test_facts_are_listed_shown_and_set_right(ctl, h):
    assert "hypnoctl consolidate" in ctl("facts")
    say(h, f"Hello! {BERLIN}"), say(h, LISBON, 10)
    assert f"{BERLIN} → {LISBON}" in ctl("consolidate")
    old, new = fact(h, BERLIN).id, fact(h, LISBON).id
    assert (BERLIN in ctl("facts"), BERLIN in ctl("facts", "--history")) == (False, True)
    assert BERLIN in ctl("facts", "--as-of", "2024-03-05")
    assert all(part in ctl("facts", "show", old) for part in ("Hello!", "replaced by", LISBON))
    assert "2 facts" in ctl("status")
    ctl("facts", "reject", new)
    assert [each["id"] for each in json.loads(ctl("facts", "--rejected", "--json"))] == [new]
    ctl("facts", "restore", new)
    ctl("facts", "correct", new, "I live in Porto.")
    assert "It replaces" in ctl("facts", "add", OSLO)
    assert OSLO in ctl("profile")
    assert ctl("profile", "--budget", "5") == ctl("profile", "--speaker", "bob") == ""
    assert "no fact" in ctl("facts", "show", "absent", status=1)


def test_a_copy_beside_its_original_has_facts_of_its_own(ctl, h, fresh, tmp_path):
    _, new = moved(h)
    ctl("export", tmp_path / "all.jsonl")
    ctl("import", tmp_path / "all.jsonl", "--strict", "-n", (copy := fresh()).namespace)
    h.memories.erase(new.id)
    assert copy.consolidate().counts == {}
    assert (standing(h), standing(copy), homes(copy)) == ([BERLIN], [LISBON], ["Lisbon"])
