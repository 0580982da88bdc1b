from contextlib import closing

import apsw

from tests.support import DEFAULT_MODEL, query, texts

TURNS = [
    ("user", "The roof is leaking again. Biscuit hid under the bed. He's a beagle."),
    ("assistant", "Poor thing. Put a bucket under the leak."),
    ("user", "The roofer comes on Friday"),
    ("user", "Запасной ключ лежит у соседки"),
]
DERIVED = "SELECT terms, sentences, cues, language, template FROM documents JOIN memory_versions"


def restart_after(daemon, sql):
    daemon.stop()
    with closing(apsw.Connection(str(daemon.home / "hypnod.db"))) as file:
        file.execute(sql)
    daemon.start()


def test_what_format_1_indexed_is_found_meanwhile_and_ends_up_as_if_new(daemon, start):
    daemon = start(DEFAULT_MODEL)
    h = daemon.client()
    h.remember_many({"text": t, "kind": "message", "author": a, "session": "s"} for a, t in TURNS)
    h.admin.wait_indexed()
    as_new = query(daemon, f"{DERIVED} ON document = id")

    restart_after(
        daemon,
        "UPDATE memory_versions SET cues = cues & 3, language = 0, template = 0;"
        "UPDATE documents SET sentences = NULL;"
        "UPDATE documents SET terms = substr(terms, 1, 24) WHERE id = 4",
    )
    assert query(daemon, f"{DERIVED} ON document = id") != as_new
    shown = h.context("What is happening with the roof?").text
    assert "leaking" in shown and "Friday" in shown

    restart_after(
        daemon, "INSERT INTO meta VALUES ('old_keywords_up_to', 4), ('old_sentences_up_to', 4)"
    )
    assert "Friday" in h.context("When does the roofer come?").text
    h.admin.wait_indexed()
    assert query(daemon, f"{DERIVED} ON document = id") == as_new
    assert texts(hit for hit in h.recall("соседка") if not hit.weak) == [TURNS[3][1]]
    assert query(daemon, "SELECT key FROM meta WHERE key LIKE 'old_%'") == []
