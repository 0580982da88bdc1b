"""agentic-qe's memory.db and qe-patterns.db, in both layouts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from hypnoctl.importers.database import Database
from hypnoctl.importers.rows import BadRow, SourceRow, parsed
from hypnoctl.importers.target import Item, Record, Target, as_datum, digest, to_base64, to_json
from hypnod._contract import limits

TOOL = "agentic-qe"

# A hint must have an end. This is the start of the year 2200.
_NEVER = 7_258_118_400 * 10**6
_PROSE = re.compile(r"[^\W\d]\S* +\S*[^\W\d]|[\u3040-\u9fff]{2}")
_INSIGHT_STATUSES = {"applied": "approved", "validated": "approved", "dismissed": "rejected"}


def recognises(database: Database) -> bool:
    return any(
        database.has(*shape)
        for shape in (
            ("memory_entries", "key", "value"),
            ("kv_store", "key", "namespace"),
            ("q_values", "state"),
            ("q_values", "state_key"),
            ("patterns", "confidence"),
            *(
                (table,)
                for table in (
                    *("learning_experiences", "captured_experiences", "rl_q_values", "qe_patterns"),
                    *("synthesized_patterns", "concept_nodes", "dream_cycles", "goap_actions"),
                    "agent_registry",
                )
            ),
        )
    )


def read(database: Database, target: Target) -> Iterator[Item]:
    tables = _Tables(database, target)
    return database.convert(
        target,
        {
            **dict.fromkeys(("memory_entries", "kv_store"), tables.entry),
            **dict.fromkeys(("q_values", "rl_q_values"), tables.q_value),
            "learning_experiences": tables.step,
            "captured_experiences": tables.captured,
            "qe_trajectories": tables.trajectory,
            **dict.fromkeys(("patterns", "synthesized_patterns", "qe_patterns"), tables.pattern),
            "qe_pattern_usage": tables.pattern_use,
            "concept_nodes": tables.concept,
            "concept_edges": tables.edge,
            "dream_cycles": tables.dream,
            "dream_insights": tables.insight,
            "goap_actions": tables.action,
            "goap_plans": tables.plan,
            "events": tables.event,
            "hints": tables.hint,
            "agent_registry": tables.agent,
        },
    )


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [text for each in inner for text in _strings(each)]
    return [value] if isinstance(value, str) else []


class _Tables:
    """Converts each table. Row numbers recur in every file, so a row is known by its time too."""

    def __init__(self, database: Database, target: Target) -> None:
        self._target = target
        self._concepts = {
            row.text("id"): (row.text("content"), row.text("type", "concept_type"))
            for row in database.each("concept_nodes")
        }
        self._uses: Counter[tuple[Any, bool]] = Counter(
            (row.text("pattern_id"), bool(row.take("success")))
            for row in database.each("qe_pattern_usage")
        )

    def _id(self, sort: str, row: SourceRow) -> str:
        id, made = row.peek("id"), row.peek("created_at", "timestamp", "started_at")
        if id is None:
            return self._target.id(TOOL, sort, row.fields)
        context = [made, row.peek("agent_id")] if str(id).isdigit() else []
        return self._target.id(TOOL, sort, id, *context)

    def entry(self, row: SourceRow) -> Iterator[Record]:
        key, partition = row.required("key"), row.text("partition", "namespace") or "default"
        value = row.take("value")
        content = (
            value if isinstance(value, bytes) else str("" if value is None else value).encode()
        )
        expires_at, created_at = self._target.expiry(row), row.time("created_at")
        text = "\n".join(_strings(parsed(value)))
        is_prose = _PROSE.search(text) and len(content) <= limits.TEXT_BYTES
        yield {
            "record": "datum_statement",
            "source": digest(TOOL, partition, key, created_at),
            "id": f"{partition}/{key}",
            "content": to_base64(content),
            "text": text if is_prose else None,
            "created_at": created_at,
            "expires_at": expires_at,
            "metadata": row.rest() | {"key": key, "partition": partition},
        }

    def q_value(self, row: SourceRow) -> Iterator[Record]:
        table, algorithm = row.text("agent_id") or TOOL, row.text("algorithm")
        table += f"/{algorithm}" if algorithm not in ("", "q-learning") else ""
        state, action = row.required("state_key", "state"), row.required("action_key", "action")
        yield {"record": "q_table", "name": table}
        yield {
            "record": "q_value",
            "q_table": table,
            "state": parsed(state) if state[0] in "{[" else state,
            "action": parsed(action) if action[0] in "{[" else action,
            "value": row.number("q_value", "value"),
            "visits": row.count("update_count", "visits"),
        }

    def _experience(self, sort: str, id: str, row: SourceRow, **fields: Any) -> Iterator[Record]:
        agent = row.text("agent_id", "agent")
        at = row.time("timestamp", "created_at", "started_at")
        yield {"record": "q_table", "name": agent or TOOL}
        yield {
            "record": "experience",
            "id": id,
            "q_table": agent or TOOL,
            "agent": agent,
            "at": at,
            **fields,
            "metadata": row.rest() | fields.get("metadata", {}) | {"source_table": sort},
        }

    def step(self, row: SourceRow) -> Iterator[Record]:
        return self._experience(
            "learning_experiences",
            self._id("step", row),
            row,
            state=row.json("state"),
            action=row.json("action"),
            next_state=row.json("next_state"),
            reward=(reward := row.number("reward") or 0),
            succeeded=int(reward > 0),
            task_type=row.text("task_type"),
            episode=row.text("episode_id"),
        )

    def captured(self, row: SourceRow) -> Iterator[Record]:
        execution, context, outcome = map(row.inner, ("execution", "context", "outcome"))
        succeeded, task_type = bool(execution.take("success")), row.text("task_type")
        return self._experience(
            "captured_experiences",
            self._id("captured", row),
            row,
            state=task_type or "task",
            action=row.text("agent_type") or "run",
            reward=float(succeeded),
            succeeded=int(succeeded),
            task_type=task_type,
            quality=outcome.share("quality_score"),
            decisions=context.texts("decisions_made"),
            patterns=context.texts("patterns_used"),
            errors=context.texts("errors_encountered"),
            metadata=execution.rest() | context.rest() | outcome.rest(),
        )

    def trajectory(self, row: SourceRow) -> Iterator[Record]:
        id, succeeded, steps = (
            self._id("trajectory", row),
            row.take("success"),
            row.peek("steps_json"),
        )
        actions = [
            step.text("action", "name") for step in SourceRow({"steps": steps}).inners("steps")
        ]
        return self._experience(
            "qe_trajectories",
            id,
            row,
            state=row.text("task") or "task",
            action=actions or "run",
            reward=float(bool(succeeded)),
            succeeded=-1 if succeeded is None else int(bool(succeeded)),
            task_type=row.text("domain"),
            episode=str(row.peek("id") or ""),
        )

    def pattern(self, row: SourceRow) -> Iterator[Record]:
        id, source_id = self._id("pattern", row), str(row.peek("id"))
        expires_at = self._target.expiry(row)
        parts = [row.text("pattern", "content", "name"), row.text("description")]
        if not (text := "\n".join(filter(None, parts))):
            raise BadRow("It has no text.")
        # The column is often left at its default.
        own = SourceRow({"metadata": row.peek("metadata")}).inner("metadata")
        rate, column = own.share("success_rate"), row.share("success_rate", "effectiveness")
        rate = column if rate is None else rate
        good, bad = self._uses[source_id, True], self._uses[source_id, False]
        uses = row.count("usage_count", "occurrences") or good + bad
        uses = uses or len(SourceRow(row.fields).items("supporting_experiences"))
        successes = row.count("successful_uses")
        described = {
            "conditions": row.texts("conditions"),
            "actions": row.texts("actions"),
            "avoid": row.peek("type") == "failure_avoidance",
            "domain": row.text("domain", "qe_domain"),
        }
        confidence, at = row.share("confidence", least=0.1), row.time("created_at")
        yield {
            "record": "memory",
            "id": id,
            "kind": "pattern",
            "text": text,
            "at": at,
            "expires_at": expires_at,
            "agent": row.text("agent_id"),
            "lasting": row.peek("tier") == "long-term",
            "metadata": row.rest()
            | {name: value for name, value in described.items() if value}
            | ({} if rate is None else {"success_rate": rate}),
        }
        if successes is None:
            successes = good if rate is None else round(rate * uses)
        yield {
            "record": "pattern_record",
            "id": id,
            "confidence": confidence,
            "uses": uses,
            "successes": min(successes, uses),
        }

    def pattern_use(self, row: SourceRow) -> Iterator[Record]:
        """Keep the details of a pattern's use as a datum. The pattern itself has the counts."""
        pattern = self._id("pattern", SourceRow({"id": row.peek("pattern_id")}))
        yield as_datum(TOOL, "qe_pattern_usage", row, parent=pattern)

    def concept(self, row: SourceRow) -> Iterator[Record]:
        name, sort = row.required("content"), row.text("type", "concept_type")
        yield {
            "record": "entity_statement",
            "source": digest(TOOL, "concept", row.peek("id"), name),
            "name": name,
            "type": sort,
            "description": name if len(name) > 120 else None,
            "properties": row.rest(),
            "concept": True,
        }

    def edge(self, row: SourceRow) -> Iterator[Record]:
        (source, from_type), (target, to_type) = (
            self._concepts.get(id := row.required(end), (id, "")) for end in ("source", "target")
        )
        yield {
            "record": "relation_statement",
            "source": digest(TOOL, "edge", row.peek("id"), source, target),
            "from": source,
            "from_type": from_type,
            "to": target,
            "to_type": to_type,
            "type": row.text("type", "edge_type") or "related_to",
            "weight": row.share("weight", least=0.001),
            "evidence": row.count("evidence"),
            "at": row.time("created_at"),
            "concept": True,
        }

    def dream(self, row: SourceRow) -> Iterator[Record]:
        status, at = row.text("status"), row.time("start_time", "created_at")
        yield {
            "record": "dream",
            # A dream has no id but its time, so this one's goes into the microseconds.
            "at": at and at + int(digest(row.peek("id")), 16) % 1000,
            "outcome": status if status in ("completed", "failed") else "interrupted",
            "activated": row.count("concepts_processed"),
            "associations": row.count("associations_found"),
            "proposed": row.count("insights_generated"),
        }

    def insight(self, row: SourceRow) -> Iterator[Record]:
        id = self._id("insight", row)
        text = "\n".join(filter(None, [row.required("description"), row.text("suggested_action")]))
        status = "applied" if row.take("applied") else row.text("status")
        created_at, confidence = row.time("created_at"), row.share("confidence_score")
        yield {
            "record": "proposal",
            "id": id,
            "kind": "imported_insight",
            "signature": f"imported {id}",
            "status": _INSIGHT_STATUSES.get(status, "pending"),
            "confidence": 0.5 if confidence is None else confidence,
            "summary": text,
            "created_at": created_at,
            "plan": {"text": text, "source": row.rest()},
        }

    def action(self, row: SourceRow) -> Iterator[Record]:
        """Convert an action, named by its id: plans refer to that, and names may repeat."""
        yield {
            "record": "action",
            "name": row.required("id", "name"),
            "description": ": ".join(filter(None, [row.text("name"), row.text("description")])),
            "preconditions": row.json("preconditions"),
            "effects": row.json("effects"),
            "cost": row.number("cost"),
            "success_rate": row.share("success_rate", least=0.01),
            "runs": row.count("execution_count"),
            "agent": row.text("agent_type"),
        }

    def plan(self, row: SourceRow) -> Iterator[Record]:
        status = row.text("status")
        yield {
            "record": "plan",
            "id": self._id("plan", row),
            "state": row.json("initial_state"),
            "goal": row.json("goal_state"),
            "steps": [
                step.text("id", "name") for step in row.inners("action_sequence", "sequence")
            ],
            "cost": row.number("total_cost"),
            "successes": int(status == "completed"),
            "failures": int(status == "failed"),
        }

    def event(self, row: SourceRow) -> Iterator[Record]:
        self._target.expiry(row)
        payload = row.json("payload")
        yield {
            "record": "event",
            "type": row.required("type"),
            "subject": row.text("id"),
            "agent": row.text("source"),
            "at": row.time("timestamp", "created_at"),
            "payload": None if payload is None else to_json(payload),
        }

    def hint(self, row: SourceRow) -> Iterator[Record]:
        yield {
            "record": "hint",
            "id": self._id("hint", row),
            "key": row.required("key"),
            "value": row.json("value"),
            "expires_at": self._target.expiry(row) or _NEVER,
            "at": row.time("created_at"),
        }

    def agent(self, row: SourceRow) -> Iterator[Record]:
        capabilities = SourceRow(row.fields).items("capabilities")
        if not all(isinstance(each, str) for each in capabilities):
            row = SourceRow({**row.fields, "capability_details": capabilities})
        tasks = SourceRow(row.fields).inner("performance").count("tasksCompleted")
        created_at = row.time("created_at")
        yield {
            "record": "agent",
            "name": row.required("id"),
            "type": row.text("type"),
            "capabilities": [each.text("name") for each in row.inners("capabilities")],
            "terminated": row.text("status") == "terminated",
            "tasks": tasks,
            "successes": tasks,
            "registered_at": created_at,
            "last_seen": row.time("updated_at") or created_at,
            "metadata": row.rest(),
        }
