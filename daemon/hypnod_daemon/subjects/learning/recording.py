"""All that follows from one step of experience, in its transaction."""

from __future__ import annotations

from itertools import pairwise

from hypnod._contract.kinds import Kind
from hypnod.v1 import learning_pb2 as pb
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.agents import agent_registry
from hypnod_daemon.subjects.graph import LIGHT, Concept, Concepts, ConceptType, Link
from hypnod_daemon.subjects.learning import decisions, experiences, patterns
from hypnod_daemon.subjects.learning.decisions import DecisionRecord
from hypnod_daemon.subjects.learning.experiences import Transition
from hypnod_daemon.subjects.learning.q_values import QLearning
from hypnod_daemon.subjects.learning.settings import LearningSettings, PatternSettings
from hypnod_daemon.subjects.memory import Lifecycle, memories

# Of a step's decisions, patterns and errors, this many each become concepts.
_CONCEPTS_EACH = 5


class Recording:
    """Stores an experience, and updates the Q-values, decisions and patterns it bears on."""

    def __init__(
        self,
        q_learning: QLearning,
        concepts: Concepts,
        lifecycle: Lifecycle,
        settings: LearningSettings,
        pattern_settings: PatternSettings,
    ) -> None:
        self._q_learning = q_learning
        self._concepts = concepts
        self._lifecycle = lifecycle
        self._settings = settings
        self._pattern_settings = pattern_settings

    def record(
        self, tx: Transaction, table_name: str, step: Transition
    ) -> pb.RecordExperienceResponse:
        id, q_learning = new_id(tx.now), self._q_learning
        active_days.start(tx)
        tx.emit("learning.recorded", id)
        table = q_learning.count_step(tx, table_name, done=step.done)
        experiences.add(tx, id, table, step, self._settings.max_experiences)
        value, visits = q_learning.learn(
            tx, table, step.state, step.action, step.reward, step.next_key
        )
        if step.succeeded is not None:
            judged = (
                experiences.judge_earlier(tx, table, step) if step.done and step.episode else []
            )
            self._conclude(tx, step, [*judged, (id, step.task_type, step.choices)], step.succeeded)
        replayed = q_learning.replay_after_episode(tx, table) if step.done else 0
        return pb.RecordExperienceResponse(id=id, value=value, visits=visits, replayed=replayed)

    def _conclude(
        self,
        tx: Transaction,
        step: Transition,
        steps: list[tuple[str, str, list[str]]],
        succeeded: bool,
    ) -> None:
        if step.done or step.task_type:
            agent_registry.note_task(tx, succeeded=succeeded)
        # A decision counts once in an episode, however often it was made.
        cited = {(task_type, choice): id for id, task_type, choices in steps for choice in choices}
        most = self._pattern_settings.max_decisions
        records = [
            decisions.note(tx, *key, id, succeeded=succeeded, most=most)
            for key, id in cited.items()
        ]
        used = [self._use(tx, pattern, succeeded) for pattern in step.patterns]
        if step.task_type:
            self._add_concepts(tx, step, records[:_CONCEPTS_EACH], used[:_CONCEPTS_EACH])

    def _use(self, tx: Transaction, pattern: str, succeeded: bool) -> str:
        """Return its text. What is not the id of a pattern in use is taken as a pattern's name."""
        if not patterns.get(tx, pattern):
            return "" if memories.by_id(tx, pattern) else pattern
        return patterns.record_use(
            tx, pattern, self._lifecycle, self._pattern_settings, succeeded=succeeded
        ).text

    def erase_concepts(self, tx: Transaction, id: str) -> bool:
        if (row := memories.by_id(tx, id)) and row.kind == Kind.PATTERN:
            for version in list(memories.history(tx, row.seq)):
                self._concepts.forget(tx, Concept(ConceptType.PATTERN, version.text))
        return False

    def _add_concepts(
        self, tx: Transaction, step: Transition, records: list[DecisionRecord], used: list[str]
    ) -> None:
        link, domain = self._concepts.link, Concept(ConceptType.DOMAIN, step.task_type)
        outcome = Concept.outcome(step.task_type, succeeded=bool(step.succeeded))
        link(tx, domain, Link.CAUSES, outcome, LIGHT)
        techniques = [Concept(ConceptType.TECHNIQUE, record.decision) for record in records]
        for technique, record in zip(techniques, records, strict=True):
            link(tx, technique, Link.CAUSES, outcome, record.share(succeeded=bool(step.succeeded)))
            link(tx, technique, Link.OCCURS_WITH, domain, max(record.share(succeeded=True), LIGHT))
        for earlier, later in pairwise(techniques):
            link(tx, earlier, Link.PRECEDES, later)
        for other in techniques[:1] or [domain]:
            for text in used:
                link(tx, Concept(ConceptType.PATTERN, text), Link.OCCURS_WITH, other)
            for error in step.errors[:_CONCEPTS_EACH]:
                link(tx, other, Link.CAUSES, Concept(ConceptType.ERROR, error))
