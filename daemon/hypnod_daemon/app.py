"""The wiring: the one file that names every subject, and the steps of sleep in their order."""

from __future__ import annotations

from hypnod._contract.paths import Paths
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.operations.subject import operations
from hypnod_daemon.subjects.agents import Agents
from hypnod_daemon.subjects.coding import Coding
from hypnod_daemon.subjects.data import Data
from hypnod_daemon.subjects.events import Events
from hypnod_daemon.subjects.evolution import Evolution
from hypnod_daemon.subjects.facts import Facts
from hypnod_daemon.subjects.graph import Graph
from hypnod_daemon.subjects.learning import Learning
from hypnod_daemon.subjects.lessons import Lessons
from hypnod_daemon.subjects.memory import Memory
from hypnod_daemon.subjects.planning import Planning
from hypnod_daemon.subjects.proposals import Proposals
from hypnod_daemon.subjects.sessions import Sessions
from hypnod_daemon.subjects.style import Style

# The names are stored with each change, so that it can be undone. Never rename one.
SLEEP = (
    "decay",  # Mark the memories that have faded.
    "merge",  # Hide repeats behind the latest.
    "strengthen",  # Raise the memories that were used.
    "similar errors",  # Link lessons whose errors are alike.
    "synthesize",  # Draw patterns from experience.
    "degrade",  # Hide what has expired.
    "learn facts",  # Keep the statements that will matter, and settle what they replace.
    "same entity",  # Propose merging entities with like names.
    "compare",  # Propose what to do about memories that nearly repeat, or disagree.
    "dream",  # Spread activation through the graph, and propose insights.
    "prune",  # Delete the memories that have composted, or are past a bound.
    "prune lessons",  # Delete unseen lessons that have no fix.
    "withdraw",  # Drop the proposals whose evidence has gone.
    "prune entities",  # Delete the concepts that nothing refers to.
)


def build(paths: Paths, *, test_clock: bool = False) -> Engine:
    """An engine with every subject. Building reads the settings, and touches no other file."""
    engine = Engine(paths, SLEEP, test_clock=test_clock)
    proposals = Proposals(engine)
    memory = Memory(engine, proposals)
    graph = Graph(engine, proposals, memory)
    facts = Facts(engine, proposals, memory, graph)
    lessons = Lessons(engine, graph)
    style = Style(engine)
    sessions = Sessions(engine, memory, graph, lessons, style)
    evolution = Evolution(engine, proposals, lessons, style, sessions)
    # In the order of export, in which a record comes after those that it refers to.
    for contribution in (
        proposals.contribution,
        memory.contribution,
        graph.contribution,
        facts.contribution,
        lessons.contribution,
        style.contribution,
        sessions.contribution,
        evolution.contribution,
        Events(engine).contribution,
        Agents(engine).contribution,
        Data(engine, memory).contribution,
        Learning(engine, memory, graph).contribution,
        Planning(engine).contribution,
        Coding(engine, memory, lessons, sessions, evolution, facts).contribution,
        operations(engine),
    ):
        engine.contributed.add(contribution)
    engine.config.refuse_unknown()
    return engine
