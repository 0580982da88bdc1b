import sqlite3
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hypnod._contract.files import replacing
from hypnod_daemon.subjects.evolution.state_dump import literal

NASTY = "it's \"x\"'); DROP TABLE proposals; --\r\n.exit\n\\n <b>*bold*</b> [a](b) \x1b[31m"


@given(st.text("a'\"\\n\n\r\t;é\u2028"))
def test_any_text_is_one_line_of_sql(text):
    assert len(f"({literal(text)})".splitlines()) == 1
    assert sqlite3.connect(":memory:").execute(f"SELECT {literal(text)}").fetchone() == (text,)


def test_stored_text_breaks_neither_file(h):
    memory = h.sessions.record_decision(NASTY)
    for _ in range(3):
        h.sessions.record_mistake("error: <b>*bad*</b>", fix=NASTY)
    h.proposals.reject(h.evolution.propose_draft("rule", NASTY, "text"))
    insights, dump = h.evolution.reports().paths

    database = sqlite3.connect(":memory:")
    database.executescript(dump.read_text())
    assert database.execute("SELECT text FROM permanent_memory").fetchone() == (memory.text,)
    assert database.execute("SELECT status FROM decision_log").fetchall() == [("rejected",)]
    html = MarkdownIt().render(insights.read_text())
    assert not any(tag in html for tag in ("<b>", "<em>", "<a ", "\x1b"))


def test_files_follow_the_database_and_change_only_with_it(start, tmp_path):
    daemon = start({"reports": {"folder": str(tmp_path)}})
    h, dump = daemon.client(), tmp_path / "default" / "state-dump.sql"
    h.remember("Nothing to report")
    daemon.advance(timedelta(seconds=1))
    assert list(tmp_path.iterdir()) == []

    memory = h.sessions.record_convention("Tabs")
    daemon.advance(timedelta(seconds=1))
    before = dump.stat().st_mtime_ns
    h.sessions.start().end()
    daemon.advance(timedelta(days=1))
    assert dump.stat().st_mtime_ns == before

    (mine := dump.with_name("mine.txt")).touch()
    dump.with_name("insights.md.partial").write_text("left by a crash")
    daemon.restart()
    h.memories.erase(memory.id)
    assert list(dump.parent.iterdir()) == [mine]


def test_a_failure_while_writing_leaves_the_old_file(tmp_path):
    (file := tmp_path / "insights.md").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(file) as aside:
        aside.write_text("half")
        raise OSError("full")
    assert (file.read_text(), list(tmp_path.iterdir())) == ("old", [file])


def test_a_hook_that_keeps_failing_is_disabled_and_sessions_still_end(start):
    daemon = start()
    h = daemon.client()
    (in_the_way := daemon.home / "reports").write_text("not a folder")
    h.sessions.record_convention("Tabs")
    for _ in range(3):
        assert h.sessions.start().end().status == "completed"
        daemon.advance(timedelta(seconds=1))
    assert any("The hook reports is disabled" in problem for problem in h.status().degraded)
    in_the_way.unlink()
    h.jobs.enable_hook("reports")
    assert (in_the_way / "default" / "state-dump.sql").exists()
