"""The wiring: the one file that names every subject."""

from __future__ import annotations

from pathlib import Path

from hypnod._contract.paths import Paths
from hypnod_daemon.engine import daemon
from hypnod_daemon.engine.store.restore import Restored
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.admin.subject import Admin
from hypnod_daemon.subjects.agents.subject import Agents
from hypnod_daemon.subjects.coding.subject import Coding
from hypnod_daemon.subjects.data.subject import Data
from hypnod_daemon.subjects.events.subject import Events
from hypnod_daemon.subjects.evolution.subject import Evolution
from hypnod_daemon.subjects.graph.subject import Graph
from hypnod_daemon.subjects.learning.subject import Learning
from hypnod_daemon.subjects.lessons.subject import Lessons
from hypnod_daemon.subjects.memory.subject import Memory
from hypnod_daemon.subjects.planning.subject import Planning
from hypnod_daemon.subjects.proposals.subject import Proposals
from hypnod_daemon.subjects.sessions.subject import Sessions
from hypnod_daemon.subjects.style.subject import Style


def build(engine: Engine) -> list[Subject]:
    """Lower layers first. Building reads settings and touches no file."""
    proposals = Proposals(engine)
    memory = Memory(engine, proposals)
    graph = Graph(engine, proposals, memory)
    lessons = Lessons(engine, graph)
    style = Style(engine)
    sessions = Sessions(engine, memory, graph, lessons, style)
    evolution = Evolution(engine, proposals, lessons, style, sessions)
    subjects = [
        Events(engine),
        proposals,
        Agents(engine),
        memory,
        Data(engine, memory),
        graph,
        lessons,
        Learning(engine, memory, graph),
        Planning(engine),
        style,
        sessions,
        evolution,
        Coding(engine, memory, lessons, sessions, evolution),
    ]
    return [*subjects, Admin(engine, subjects)]


async def serve(paths: Paths, *, test_clock: bool) -> None:
    engine = Engine(paths, test_clock=test_clock)
    await daemon.serve(engine, build(engine))


def check(paths: Paths) -> None:
    engine = Engine(paths)
    daemon.check(engine, build(engine))


def restore(paths: Paths, file: Path, *, revive_erased: bool) -> Restored:
    engine = Engine(paths, test_clock=paths.test_clock.exists())
    return daemon.restore_from(file, engine, build(engine), revive_erased=revive_erased)
