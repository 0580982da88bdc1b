import base64
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from tests.support import texts

MS, THEN = 1_767_605_400_000, datetime(2026, 1, 5, 9, 30, tzinfo=UTC)


def test_agentic_qe(database, load_twice, h):
    file = database(
        memory_entries=[
            {"key": "a", "partition": "p", "value": '"The kiln is hot"', "owner": "ann"},
            {"key": "a", "partition": "q", "value": "7", "created_at": "2026-01-05 09:30:00"},
            {"key": "old", "partition": "p", "value": "1", "expires_at": MS},
        ],
        q_values=[
            {"agent_id": "bot", "state_key": "s", "action_key": "slow", "q_value": 0.1},
            {"agent_id": "bot", "state_key": "s", "action_key": "fast", "q_value": 0.9},
        ],
        learning_experiences=[
            {"id": 1, "agent_id": "bot", "state": "s", "action": "slow", "reward": 50},
            {"id": 2, "agent_id": "bot", "state": "s", "action": "slow", "reward": "lots"},
        ],
        captured_experiences=[
            {"id": "c", "execution": {"success": True}, "context": {"decisions_made": ["cache"]}}
        ],
        qe_trajectories=[{"id": "t", "task": "fix", "success": 0, "steps_json": [{"action": "x"}]}],
        patterns=[
            {
                "id": "p",
                "pattern": "Retry with backoff",
                "usage_count": 4,
                "success_rate": 1.0,
                "metadata": {"success_rate": 0.5},
                "created_at": MS,
            }
        ],
        qe_pattern_usage=[{"id": 1, "pattern_id": "p", "success": 1}],
        concept_nodes=[
            {"id": "n1", "type": "domain", "content": "billing", "embedding": b"\1"},
            {"id": "n2", "type": "error", "content": "timeout"},
        ],
        concept_edges=[{"id": "e", "source": "n1", "target": "n2", "type": "meets", "weight": 0.7}],
        dream_cycles=[{"id": "d", "start_time": MS, "status": "running"}],
        dream_insights=[{"id": "i", "description": "Billing times out", "status": "pending"}],
        goap_actions=[{"id": "go", "preconditions": {}, "effects": {"there": {"set": True}}}],
        goap_plans=[{"id": "g", "sequence": ["go"], "total_cost": 1}],
        events=[{"id": "v", "type": "task:done", "payload": {"n": 1}, "timestamp": MS}],
        hints=[{"id": 1, "key": "k", "value": '"v"'}],
        agent_registry=[{"id": "bot", "capabilities": ["lint", {"name": "test"}]}],
        other=[{"x": 1}],
    )
    account = load_twice(file, status=1)
    assert account["memory_entries"] == {"expired": 1}
    assert account["learning_experiences"] == {"Its reward is 'lots', which is not a number.": 1}
    assert account["other"] == {"hypnod has no use for this table": 1}
    assert sum(not isinstance(each, int) for each in account.values()) == 3

    assert (h.data.get("p/a").metadata["owner"], h.data.get("q/a").created_at) == ("ann", THEN)
    assert texts(h.recall("kiln", 1)) == ["The kiln is hot"]
    assert h.learning.choose("s", ["slow", "fast"], explore=False, table="bot") == "fast"
    (pattern,) = h.patterns.list()
    assert (pattern.uses, pattern.successes) == (4, 2)
    assert [each.target for each in h.graph.relations("billing")] == ["timeout"]
    assert [dream.outcome for dream in h.graph.dreams()] == ["interrupted"]
    h.proposals.approve(next(h.proposals.list()).id)
    assert texts(h.memories.list(kinds=["insight"])) == ["Billing times out"]
    assert h.planner.plan({}, {"there": True}).steps == ["go"]
    assert [event.at for event in h.events.replay(types=["task:done"])] == [THEN]
    assert [hint.value for hint in h.hints.list()] == ["v"]
    assert h.agents.get("bot").capabilities == ["lint", "test"]

    load_twice(file, "--include-expired", status=1)
    assert h.data.get("p/old").content == b"1"


def test_agentic_qes_other_columns(database, load_twice, h):
    file = database(
        kv_store=[{"key": "k", "namespace": "n", "value": "1"}],
        q_values=[{"state": "s", "action": "a", "value": 2, "visits": 3}],
        patterns=[{"id": "p", "content": "Pin versions", "occurrences": 2}],
        concept_nodes=[{"id": "n", "concept_type": "domain", "content": "search"}],
        dream_cycles=[{"start_time": "2026-01-05T09:30:00Z", "status": "completed"}],
    )
    assert set(load_twice(file).values()) == {1}
    assert [(each.value, each.visits) for each in h.learning.values(table="agentic-qe")] == [(2, 3)]
    assert h.graph.get("search").type == "domain"


def test_the_log_is_read_and_the_source_left_as_it_is(database, load, h, tmp_path):
    file = database(data=[{"id": "a", "content": b"\xff", "causal_parent": None, "metadata": {}}])
    with closing(sqlite3.connect(file, isolation_level=None)) as open_elsewhere:
        open_elsewhere.execute("PRAGMA journal_mode = WAL")
        open_elsewhere.execute(
            """INSERT INTO data VALUES ('b', 'Be kind', 'a', '{"category": "belief"}')"""
        )
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        load(tmp_path, "--dry-run")
        assert h.namespace not in h.namespaces.list()
        load(tmp_path)
        assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert [datum.content for datum in h.data.causal_chain("b")] == [b"\xff", b"Be kind"]
    assert [(m.kind, m.cherished) for m in h.memories.list()] == [("belief", True)]


def test_kgents_log(jsonl, load, load_twice, h):
    def put(id, content):
        return {"id": id, "content": base64.b64encode(content).decode(), "causal_parent": None}

    h.data.put("mine", id="taken")
    file = jsonl(
        *(put("a", b"1"), {"id": "a", "_deleted": True}, put("a", b"2")),
        *(put("b", b"1"), {"id": "b", "_deleted": True}, put("taken", b"theirs")),
        {"id": "hex", "content": "00ff00"},
        '{"id": "torn", "cont',
    )
    (source,) = load(file, status=1)["sources"]
    assert [each["place"] for each in source["problems"] + source["adjusted"]] == [
        "line 8",
        "line 6",
    ]
    load_twice(file, status=1)
    stored = {datum.id.partition("~")[:2]: datum.content for datum in h.data.list()}
    assert stored == {
        ("a", ""): b"2",
        ("hex", ""): b"\0\xff\0",
        ("taken", ""): b"mine",
        ("taken", "~"): b"theirs",
    }


def test_prisma(database, load_twice, h):
    failure = {"id": "f", "errorType": "BUILD", "failureReason": "Linker error", "frequency": 5}
    load_twice(
        database(
            LearningFailure=[failure | {"context": "not JSON", "firstSeen": MS, "lastSeen": MS}],
            LearningSuccess=[{"id": "s", "errorType": "BUILD", "successfulFix": "pin it"}],
        )
    )
    lesson = h.lessons.get(error="Linker error")
    assert (lesson.frequency, lesson.first_seen, lesson.context) == (
        5,
        THEN,
        {"context": "not JSON"},
    )
    assert [each.fix for each in h.lessons.suggest("Linker error")] == ["pin it"]


def test_aidd(database, load_twice, jsonl, h):
    at = {"created_at": THEN.isoformat()}
    data = {
        "id": "s1",
        "startedAt": THEN.isoformat(),
        "endedAt": THEN.isoformat(),
        "aiProvider": {"modelId": "small"},
        "errorsResolved": [{"error": "EPIPE in worker", "fix": "reopen it"}],
        "outcome": {"testsPassing": True, "complianceScore": 80, "reverts": 0},
    }
    mistake = {"fix": "backfill", "rootCause": "nulls", "occurrences": 3}
    file = database(
        sessions=[{"id": "s1", "branch": "main", "started_at": 2026, "data": data}],
        observations=[
            {"id": "o", "session_id": "s1", "type": "mistake", "title": "Slow", "facts": ["x"]}
        ],
        observations_fts_data=[{"id": 1}],
        permanent_memory=[
            {"id": "m", "type": "mistake", "title": "Migration fails", "content": mistake}
        ],
        tool_usage=[{"id": 1, "tool_name": "grep", "session_id": "s1"}],
        branches=[{"name": "main", "data": {"completedTasks": ["a"], "sessionsCount": 1}}],
        evolution_candidates=[{"id": "c", "title": "Use grep", "confidence": 70, "data": {}}],
        evolution_log=[{"id": "l", "candidate_id": "gone", "action": "reverted"}],
        evolution_snapshots=[{"id": "n", "candidate_id": "c"}],
        drafts=[
            {
                "id": "d",
                "category": "rules",
                "title": "T",
                "content": "C",
                "data": {"filename": "../x"},
            }
        ],
        lifecycle_sessions=[{"id": "w", "feature": "search", **at}],
        banned_patterns=[{"id": "b", "pattern": "synerg(y|ies)", "type": "regex", "active": 1}],
        pattern_detections=[
            {
                "id": n,
                "model_id": "small",
                "matched_text": "synergy",
                "created_at": datetime.now(UTC).isoformat(),
            }
            for n in (1, 2)
        ],
        audit_scores=[
            {
                "input_hash": "h",
                "model_id": "small",
                "scores": {"totalScore": 70},
                "verdict": "pass",
                **at,
            }
        ],
    )
    skipped = [name for name, its in load_twice(file).items() if not isinstance(its, int)]
    assert skipped == ["observations_fts_data"]
    assert h.sessions.get("s1").started_at == THEN
    health = h.analytics.health()
    assert (health.sessions, health.compliance, health.non_recurrence) == (1, 80, 0)
    assert h.lessons.suggest("EPIPE in worker")[0].fix == "reopen it"
    assert h.lessons.get(error="Migration fails").frequency == 3
    assert h.sessions.observations([h.sessions.search_observations("slow")[0].id])[0].facts == ["x"]
    assert [(each.hits, each.mean_score) for each in h.style.stats()] == [(2, 70)]
    assert {each.draft and each.draft.path for each in h.proposals.list()} == {
        None,
        ".hypnod/rules/x.md",
    }
    assert not list(h.events.replay(types=["session.ended"]))

    same = jsonl([{"id": "m", "error": "Migration fails", **mistake}], name="mistakes.json")
    assert load_twice(same) == {"mistakes": {"already imported": 1}}


def test_a_kgents_log_that_has_grown(jsonl, load, h):
    lines = [
        {"id": "a", "content": content, "created_at": MS + n, "causal_parent": None}
        for n, content in enumerate(("b25l", "dHdv"))
    ]
    load(jsonl(lines[0]))
    load(jsonl(*lines))
    assert [datum.text() for datum in h.data.list()] == ["two"]
