import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta

import apsw
import pytest

import hypnod
from tests.postgres import PASSWORD, sql
from tests.support import DEFAULT_MODEL, eventually, files_holding, live, run, texts

ERROR = "KeyError: 'port'"


@contextmanager
def outage(postgres):
    postgres.stop()
    try:
        yield
    finally:
        postgres.start()


def contents(h):
    memories = {
        m.id: (m.text, m.key, m.hidden, m.cherished, texts(h.memories.history(m.id)))
        for m in (*h.memories.list(), *h.memories.list(hidden=True))
    }
    lessons = {
        each.id: (each.frequency, sorted(map(repr, each.fixes))) for each in h.lessons.list()
    }
    return memories, {datum.id: datum.content for datum in h.data.list()}, lessons


@pytest.mark.usefixtures("daemon")  # It has downloaded the model.
def test_what_one_learns_the_others_know(team):
    a, b, c = team.join(), team.join(DEFAULT_MODEL), team.join()
    memory = a.remember("The shop runs on Postgres", tags=["ops"], metadata={"n": 2**60})
    secret, note = a.remember("wombat"), a.remember("Lunch is at noon")
    a.data.put("Fire the kiln", id="plan", remember=True)
    a.lessons.record_success(ERROR, "set PORT")
    a.scoped("mine").remember("A private matter")
    team.settle()
    b.admin.wait_indexed()
    (hit,) = b.recall("which database?", 1)
    assert (hit.memory.id, hit.memory.metadata, hit.memory.agent) == (
        memory.id,
        memory.metadata,
        a.agent,
    )
    assert c.lessons.suggest(ERROR)[0].fix == "set PORT"
    assert {h.data.get("plan").tier for h in (a, b, c)} == {"shared"}

    b.memories.revise(memory.id, "The shop runs on MySQL")
    b.forget(note.id)
    c.memories.erase(secret.id)
    c.data.delete("plan")
    assert team.verify() == [3, 3, 3]
    assert contents(a) == contents(b) == contents(c)
    assert texts(a.recall("shop lunch kiln wombat")) == ["The shop runs on MySQL"]
    assert [files_holding(daemon.home, "wombat") for daemon in team.daemons] == [[]] * 3
    stored = str(sql(team.url, "SELECT * FROM hypnod.items, hypnod.namespaces"))
    assert ("wombat" in stored, "private" in stored, "mine" in stored) == (False,) * 3

    c.namespaces.erase("team")
    eventually(lambda: not a.status().total and not b.status().total)
    a.remember("A new start")
    assert team.verify() == [1, 1, 1]
    assert [files_holding(daemon.home, "MySQL") for daemon in team.daemons] == [[]] * 3


def test_the_later_to_arrive_wins_whatever_the_clocks_say(team, postgres):
    early, late = team.join(), team.join()
    team.daemons[0].advance(timedelta(days=400))
    id, doomed = late.remember("dawn").id, late.remember("wombat", key="k").id
    team.settle()
    with outage(postgres):
        for h, word in ((early, "noon"), (late, "dusk")):
            h.memories.revise(id, word)
            h.remember(word, key="new on both")
            h.data.put(word, id="d")
            h.lessons.record_failure(ERROR, "restart")
        early.cherish(id)
        early.memories.erase(doomed)
        early.remember("again", key="k")
        late.memories.revise(doomed, "wombat too")
        team.daemons[1].stop()
    team.settle()
    team.daemons[1].start()
    team.verify()
    assert contents(early) == contents(late)
    assert contents(early)[0][id] == ("dusk", None, None, True, ["dawn", "noon", "dusk"])
    assert texts(early.memories.history(early.memories.get(key="new on both").id)) == [
        "noon",
        "dusk",
    ]
    assert texts(late.memories.history(late.memories.get(key="k").id)) == ["again"]
    assert early.data.get("d").text() == "dusk"
    assert [(each.frequency, each.fixes[0].failures) for each in late.lessons.list()] == [(2, 2)]


def test_three_converge_through_outages_and_kills(team, postgres):
    clients, stop = [team.join() for _ in range(3)], threading.Event()

    def work(number):
        h, pick, done = clients[number], random.Random(number), []
        while not stop.is_set():
            text, sort = f"{number}/{len(done)}", pick.choice(("new", "edit", "put", "fail", "fix"))
            {
                "new": h.remember,
                "edit": lambda text: h.remember(text, key=f"k{pick.randrange(20)}"),
                "put": lambda text: h.data.put(text, id=str(pick.randrange(5))),
                "fail": lambda _: h.lessons.record_failure(ERROR),
                "fix": lambda _: h.lessons.record_success(ERROR, "set PORT"),
            }[sort](text)
            done.append((sort, text))
            time.sleep(0.01)
        return done

    def let_some_through():
        head = "SELECT coalesce(max(head), 0) FROM hypnod.namespaces"
        goal = sql(team.url, head)[0][0] + 40
        eventually(lambda: sql(team.url, head)[0][0] > goal)

    team.settle()
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(work, range(3))
        try:
            for daemon in team.daemons:
                let_some_through()
                daemon.kill()
                daemon.start()
                with outage(postgres):
                    pass
        finally:
            stop.set()
    done = [each for its in results for each in its]
    team.verify()
    memories, _, _ = first = contents(clients[0])
    assert first == contents(clients[1]) == contents(clients[2])
    stored = Counter(text for *_, history in memories.values() for text in history)
    assert stored == Counter(text for sort, text in done if sort in ("new", "edit"))
    lesson, sorts = clients[0].lessons.get(error=ERROR), Counter(sort for sort, _ in done)
    assert (lesson.frequency, lesson.fixes[0].successes) == (sorts["fail"], sorts["fix"])


def test_a_batch_whose_reply_was_lost_counts_once(team):
    a = team.join()
    team.settle()
    sql(
        team.url,
        "CREATE FUNCTION dawdle() RETURNS trigger AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NULL; "
        "END' LANGUAGE plpgsql; CREATE CONSTRAINT TRIGGER t AFTER INSERT ON hypnod.batches "
        "INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION dawdle()",
    )
    a.lessons.record_failure(ERROR)
    eventually(lambda: sql(team.url, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    team.daemons[0].kill()
    b = team.join()
    b.lessons.record_failure(ERROR)
    team.settle()
    team.daemons[0].start()
    team.verify()
    assert a.lessons.get(error=ERROR).frequency == 2


def test_a_long_outage_is_shown_and_loses_nothing(team, postgres):
    a, b = team.join(), team.join()
    old = a.remember("wombat")
    team.settle()
    with outage(postgres):
        a.remember("Made in the outage")
        a.memories.erase(old.id)
        team.daemons[0].advance(timedelta(days=40))
        (problem,) = eventually(lambda: [each for each in a.status().degraded if "refused" in each])
        assert "2 change(s) waiting" in problem
        shown = run("hypnoctl", "--home", team.daemons[0].home, "sync", "status").stdout
        assert ("40 days" in shown, "refused" in shown, PASSWORD in shown) == (True, True, False)
        with pytest.raises(hypnod.FailedPrecondition, match="refused"):
            a.sync.wait()
    team.verify()
    assert (texts(b.memories.list()), a.status().degraded) == (["Made in the outage"], [])


def test_decay_is_local(team):
    a, b = (
        team.join({"lessons": {"prune_after_days": 2}, "kinds": {"context": {"keep_days": 1}}}),
        team.join(),
    )
    a.remember("Today's task", kind="context", key="task")
    a.lessons.record_failure(ERROR)
    team.settle()
    live(team.daemons[0], a, 3)
    a.consolidate()
    assert team.verify() == [0, 2]
    a.remember("The next task", kind="context", key="task")
    a.lessons.record_failure(ERROR)
    team.verify()
    assert contents(a) == contents(b)
    assert a.lessons.get(error=ERROR).frequency == 2
    assert texts(b.memories.history(b.memories.get(key="task").id)) == [
        "Today's task",
        "The next task",
    ]


def test_verify_reports_rows_altered_by_hand_and_repairs_them(team):
    a, (daemon,) = team.join(), team.daemons
    here, there = a.remember_many([{"text": "one"}, {"text": "two"}])
    a.data.put_many([{"content": "x", "id": id} for id in ("lost here", "lost there")])
    team.settle()
    daemon.stop()
    with closing(apsw.Connection(str(daemon.home / "hypnod.db"))) as file:
        file.execute("UPDATE memory_versions SET text = 'uno' WHERE text = 'one'")
        file.execute("DELETE FROM data WHERE id = 'lost here'")
    sql(team.url, "UPDATE hypnod.items SET body = replace(body, '\"two\"', '\"due\"')")
    sql(team.url, "DELETE FROM hypnod.items WHERE body LIKE '%lost there%'")
    daemon.start()
    assert run("hypnoctl", "--home", daemon.home, "sync", "verify").returncode == 1
    assert {each.id: each.problem for each in a.sync.verify(repair=True).differences} == {
        here.id: "It was altered here.",
        there.id: "It was altered in Postgres.",
        "lost here": "It is missing here.",
        "lost there": "It is not in Postgres.",
    }
    assert team.verify() == [4]
    assert sorted(texts(a.memories.list())) == ["due", "one"]


def test_sharing_an_old_namespace_and_filling_a_new_machine_resume(team):
    a, (first,) = team.join({"postgres": {}}), team.daemons
    a.remember_many({"text": f"Route {n}"} for n in range(1600))
    first.config["postgres"] = {"namespaces": ["team"]}
    first.restart()
    eventually(lambda: a.sync.status().namespaces[0].shared)
    first.kill()
    first.start()
    b = team.join()
    eventually(lambda: b.status().total)
    team.daemons[1].kill()
    team.daemons[1].start()
    a.transfer.import_records([b'{"record": "memory", "id": "imported", "text": "Imported"}'])
    assert "in step" in run("hypnoctl", "--home", first.home, "sync", "wait").stdout
    assert team.verify() == [1601, 1601]

    a.lessons.record_failure(ERROR)
    team.settle()
    sql(team.url, "DROP SCHEMA hypnod CASCADE")
    eventually(lambda: a.sync.status().problem)
    assert team.verify() == [1602, 1602]
    assert b.lessons.get(error=ERROR).frequency == 1


def test_a_single_item_is_shared_on_request(team, start):
    a, b = team.join().scoped("own"), team.join().scoped("own")
    b.data.put("private", id="clash")
    a.data.put("private", id="quiet")
    a.data.put("public", id="clash", tier="shared")
    a.data.put("The kiln is hot", id="plan", tier="shared", remember=True)
    team.settle()
    b.data.put("still private", id="clash")
    b.data.put("The kiln is cold", id="plan")
    team.settle()
    assert texts(a.memories.list()) == ["The kiln is cold"]
    assert {d.id: d.tier for d in b.data.list()} == {"plan": "shared", "clash": "durable"}
    assert a.data.get("clash").text() == "public"
    assert "could not be taken" in b.status().degraded[0]
    a.namespaces.erase("own")
    eventually(lambda: [datum.id for datum in b.data.list()] == ["clash"])


def test_without_a_sound_url_it_says_so_and_works(start, h):
    with pytest.raises(hypnod.FailedPrecondition, match="HYPNOD_POSTGRES_URL"):
        h.data.put("x", tier="shared")
    daemon = start({"postgres": {"namespaces": ["default"]}})
    assert "HYPNOD_POSTGRES_URL" in daemon.client().status().degraded[0]
    daemon.config["postgres"]["url"] = "postgresql://me:quokka%zz@127.0.0.1:1/db"
    daemon.restart()
    daemon.client().remember("It is kept")
    assert "quokka" not in eventually(lambda: daemon.client().status().degraded)[0] + daemon.log
