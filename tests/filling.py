"""Puts something of every sort into a namespace, through the client."""

from datetime import UTC, datetime, timedelta

LONG_AGO = datetime(2024, 5, 1, tzinfo=UTC)


def fill(h, vector=None):
    first = h.remember("The shop runs on MySQL", key="db", tags=["ops"], metadata={"n": 2**60})
    h.memories.revise(first.id, "The shop runs on Postgres 16")
    h.cherish(h.remember('Zürich 東京 "quoted"\nand a second line', at=LONG_AGO, author="ann").id)
    h.forget(h.remember("The printer is jammed", ttl=timedelta(days=36_500)).id)
    h.remember("A text with its own vector", vector=vector, parent=first.id)
    h.notes.apply(additions=[("Key Topics", "Invoices are sent monthly")])

    h.remember("I live in Berlin.", "message", at=LONG_AGO)
    h.remember("I moved to Lisbon.", "message")
    h.facts.correct(h.facts.add("I love tea.").id, "I love green tea.")
    h.facts.reject(h.facts.add("The shop has a database", [first.id]).id)

    h.data.put(bytes(range(256)), id="blob", metadata={"a": [1]}, parent=first.id)
    h.data.put("Fire the kiln at dawn", id="plan", remember=True)
    h.events.publish("build.finished", {"warnings": 2})
    h.agents.register("tester", capabilities=["lint"])
    h.hints.post("flaky", {"test": "login"}, ttl=timedelta(days=36_500))

    h.graph.relate("John Smith", "lives_in", "Oslo", valid_from=LONG_AGO, exclusive=True)
    h.graph.relate("John Smith", "lives_in", "Bergen", exclusive=True)
    h.graph.relate("Johnny", "owns", "billing")
    h.graph.merge("Johnny", "John Smith")
    h.lessons.record_failure("KeyError: 'user'", attempted_fix="restart")
    h.lessons.record_success("KeyError: 'user'", "log in first")

    for n in range(6):
        h.learning.record({"task": "fix"}, "bisect", 1.0, task_type="bug", decisions=["bisect"])
        h.learning.record("start", f"move {n % 2}", -1, "end", episode="walk")
    h.patterns.use(h.patterns.add("Retry with backoff", domain="network").id, succeeded=True)
    h.planner.add_action("build", effects={"built": True})
    h.planner.report(h.planner.plan({}, {"built": True}).id, succeeded=True)

    h.style.add("synergy", hint="Say what it does")
    for n in range(5):
        with h.sessions.start(f"s{n}", branch="main", model="small", domain="web") as session:
            session.update(decisions=[("Use cursors", "Offsets skip rows")], tools=["grep"])
            session.add_message("user", "Hello there", payload={"role": "user"})
            session.observe("Slow start", "Synergy, synergy and more synergy.")
            h.style.score("We found synergy here.", model="small", session=session.id)
            h.style.audit("We found synergy here.", model="small", session=session.id)
            session.end(tests_passing=True, compliance=80)
    h.evolution.run()
    for ban in list(h.proposals.list(kind="model_pattern_ban")):
        h.proposals.approve(ban.id)
    h.branches.update("feature", feature="search")
    h.workflows.advance(h.workflows.start("search").id)
    h.sessions.record_mistake("Dropped the wrong table", fix="Restore it")
    h.proposals.reject(h.evolution.propose_draft("rule", "Tabs", "Use tabs"))
    h.consolidate()


def read_everything(h):
    """Goes through every listing and look-up, and gives how many things each had."""
    memories = [*h.memories.list(), *h.memories.list(hidden=True)]
    sessions, tables = list(h.sessions.list()), list(h.learning.tables())
    statuses = ("pending", "approved", "rejected")
    found = {
        "versions": [each for memory in memories for each in h.memories.history(memory.id)],
        "hits": h.recall("which database does the shop run on, John Smith?", touch=False),
        "notes": h.notes.list(),
        "facts": h.facts.list(history=True),
        "profile": h.profile().ids,
        "data": h.data.list(),
        "events": h.events.replay(types=["build"]),
        "agents": h.agents.list(),
        "hints": h.hints.list(),
        "entities": h.graph.entities(),
        "relations": h.graph.relations(history=True),
        "dreams": h.graph.dreams(),
        "lessons": h.lessons.list(),
        "fixes": h.lessons.suggest("KeyError: 'user'"),
        "recurring": h.lessons.reflect().error_types,
        "values": [each for table in tables for each in h.learning.values(table=table.name)],
        "experiences": [each for t in tables for each in h.learning.experiences(table=t.name)],
        "patterns": h.patterns.list(),
        "actions": h.planner.actions(),
        "plans": h.planner.plans(),
        "sessions": [h.sessions.get(each.id) for each in sessions],
        "messages": [each for s in sessions for each in h.sessions.open(s.id).messages()],
        "observations": h.sessions.search_observations("slow start"),
        "branches": h.branches.list(),
        "workflows": h.workflows.list(),
        "profiles": h.style.stats(),
        "banned": h.style.list(),
        "rules": h.evolution.rules(),
        "models": h.analytics.models(),
        "health": [h.analytics.health(), h.evolution.reports(), h.status()],
        "proposals": [each for status in statuses for each in h.proposals.list(status=status)],
        "pages": h.transfer.export(),
    }
    return {name: len(list(its)) for name, its in found.items()}
