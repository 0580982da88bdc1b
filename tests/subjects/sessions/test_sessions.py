import asyncio
import json
from datetime import timedelta

import pytest

import hypnod
from tests.support import files_holding, let_pass, live, query, texts


def test_a_session_from_start_to_end(h):
    with h.sessions.start(branch="main", model="m", domain="backend") as s:
        s.update(
            decisions=[("Use cents", "floats drift")],
            files="a.py",
            pending=["x"],
            output_tokens=300,
        )
        s.update(
            errors=[("KeyError: 'tax'", "set the rate")],
            files=["a.py", "b.py"],
            completed=["x"],
            pending=[],
            output_tokens=200,
        )
        s.observe("Rounding", "Totals were rounded twice in the invoice code. " * 5)
        ended = s.end(tests_passing=True, compliance=90, reverts=0)
    assert h.sessions.get(s.id) == s.end(compliance=1) == ended
    assert (ended.status, ended.work.files, ended.pending) == ("completed", ["a.py", "b.py"], [])
    assert (ended.efficiency, ended.input_tokens, ended.fingerprint.sentence_length) == (2, None, 8)
    assert h.lessons.suggest("KeyError: 'tax'")[0].fix == "set the rate"
    assert "success at backend" in {each.target for each in h.graph.relations("Use cents")}
    with pytest.raises(hypnod.FailedPrecondition, match="Start it again"):
        s.update(files="c.py")
    assert h.sessions.start(s.id).resumed and h.sessions.get(s.id).status == "active"


def test_a_crash_ends_the_session_and_is_not_hidden(daemon, h):
    with pytest.raises(ZeroDivisionError), h.sessions.start() as s:
        raise ZeroDivisionError
    assert (h.sessions.get(s.id).exception, h.sessions.get(s.id).outcome) == (
        "ZeroDivisionError",
        None,
    )

    with pytest.raises(KeyError) as crash, h.sessions.start() as s:
        h.sessions.delete(s.id)
        raise KeyError
    assert "could not be ended" in crash.value.__notes__[0]

    async def work():
        async with daemon.async_client(h.namespace) as client, await client.sessions.start("a"):
            raise KeyError

    with pytest.raises(KeyError):
        asyncio.run(work())
    assert h.sessions.get("a").status == "completed"


def test_a_silent_session_is_abandoned_until_it_speaks(start):
    daemon = start()
    h = daemon.client()
    s = h.sessions.start()
    daemon.advance(timedelta(days=1))
    assert [each.id for each in h.sessions.list(status="abandoned")] == [s.id]
    s.add_message("user", "Still there?")
    assert h.sessions.get(s.id).status == "active"


def test_messages(start):
    daemon = start()
    h = daemon.client()
    s, payload = h.sessions.start(), {"z": 2**60, "a": ["<private>okapi</private>", "\ud83c"]}
    s.add_message("user", "Feed the zebracorn")
    s.add_messages(
        [{"role": "tool", "payload": payload}, {"role": "user", "text": "Feed the zebracorn"}]
    )
    h.remember("From elsewhere", "message", session=s.id)
    everything = list(s.messages())
    assert [each.role for each in everything] == ["user", "tool", "user", ""]
    assert (everything[1].text, json.dumps(everything[1].payload)) == ("", json.dumps(payload))
    assert [list(s.messages(n)) for n in (0, 2, 9)] == [[], everything[2:], everything]
    assert s.pop_message() == everything[-1] and h.memories.get(everything[-1].id) is None
    assert s.clear_messages() == 3 and s.pop_message() is None
    assert files_holding(daemon.home, "zebracorn") == files_holding(daemon.home, "okapi") == []


def test_a_payload_outlasts_a_pruning_for_as_long_as_that_can_be_undone(start):
    daemon = start({"kinds": {"message": {"keep_count": 1}}})
    h = daemon.client()
    s = h.sessions.start()
    s.add_messages({"role": "user", "payload": n} for n in (1, 2))
    h.admin.undo_sleep(h.consolidate().id)
    assert sorted(each.payload for each in s.messages()) == [1, 2]
    h.consolidate()
    let_pass(daemon, 32)
    assert query(daemon, "SELECT count(*) FROM message_payloads") == [(1,)]


def test_observations(h):
    s = h.sessions.start(model="m")
    ids = [s.observe(f"Step {n}", f"Nothing at {n}").id for n in range(5)]
    text = "We delve into why the cache returned old prices after each deploy."
    found = s.observe("Stale prices", text, facts=["TTL is a day"], files=["cache.py"])
    ids += [found.id, s.observe("Last", "delve").id]
    assert [each.match for each in found.detections] == ["delve"] and h.style.stats("m")[
        0
    ].hits == 1

    brief = h.sessions.search_observations("outdated cached values")[0]
    assert (brief.id, brief.title, brief.text) == (found.id, "Stale prices", "")
    (full,) = h.sessions.observations([brief.id, "nothing"])
    assert (full.text, full.facts, full.files) == (text, ["TTL is a day"], ["cache.py"])
    h.forget(ids[3])
    assert [each.id for each in h.sessions.timeline(found.id)] == [*ids[1:3], *ids[4:]]


def test_permanent_memory(h, tmp_path):
    h.sessions.record_decision("Use cents", "floats drift", alternatives=["decimals"])
    h.sessions.record_convention("Name tests by behaviour", example="test_it's_fine")
    h.sessions.record_mistake("/a/run.sh: line 3: jq: command not found", cause="a bare image")
    again = h.sessions.record_mistake(
        "/b/go.sh: line 9: jq: command not found", fix="apt install jq"
    )
    assert (again.metadata["occurrences"], again.metadata["cause"]) == (2, "a bare image")
    assert h.lessons.get(error=again.metadata["title"]).frequency == 2
    assert texts(h.recall("why not floats?"))[0].startswith("Use cents\nReasoning: floats drift")

    files = h.sessions.export_permanent(tmp_path)
    decisions, mistakes, conventions = (json.loads(file.read_text()) for file in files)
    assert (decisions[0]["alternatives"], len(mistakes)) == (["decimals"], 1)
    assert conventions[0]["example"] == "test_it's_fine"
    h.memories.erase(again.id)
    assert list(h.lessons.list()) == []


def test_branches(h):
    h.branches.update("pay", feature="Payments", pending=["refunds", "receipts"])
    s = h.sessions.start(branch="pay")
    assert s.context == "- Open on pay: refunds\n- Open on pay: receipts"
    s.update(completed=["refunds"], pending=["audit"], decisions=["Use cents"])
    branch = h.branches.promote(s.id)
    assert h.branches.promote(s.id) == branch
    assert (branch.sessions, branch.pending, branch.work.completed) == (
        1,
        ["receipts", "audit"],
        ["refunds"],
    )
    s.update(pending=["refunds", "taxes"])
    assert h.branches.promote(s.id).pending == ["receipts", "audit", "taxes"]
    assert h.branches.merge("pay").archived and list(h.branches.list()) == []
    assert h.sessions.start(branch="pay").context == ""


def test_workflows(h):
    workflow = h.workflows.start("Payments")
    first = h.workflows.advance(workflow.id, "Read the code", request_id="once")
    steps = [h.workflows.advance(workflow.id) for _ in range(5)]
    assert h.workflows.advance(workflow.id, "Read the code", request_id="once") == first
    assert [each.phase for each in steps] == ["spec", "build", "verify", "ship", "ship"]
    assert (steps[-1].status, steps[-1].phases[0].notes) == ("completed", "Read the code")
    with pytest.raises(hypnod.FailedPrecondition, match="completed"):
        h.workflows.abandon(workflow.id)
    assert h.workflows.abandon(h.workflows.start("Other").id).status == "abandoned"


def test_every_tenth_end_prunes_and_the_count_survives_a_restart(start):
    daemon = start({"sessions": {"prune_after_days": 2}})
    h = daemon.client()
    with h.sessions.start("old", model="m") as old:
        old.observe("Kept", "We delve into this, at some length, so that the text is scanned.")
    live(daemon, h, 3)
    daemon.advance(timedelta(days=30))
    for number in range(2, 11):
        if number == 6:
            daemon.kill()
            daemon.start()
        assert h.sessions.get("old") and h.status().records["detections"]
        h.sessions.start().end()
    daemon.advance(timedelta(seconds=1))
    assert h.status().records == {"sessions": 9}
    assert h.sessions.search_observations("kept")
