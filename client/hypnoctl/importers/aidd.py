"""aidd's data.db, and its decisions.json, mistakes.json and conventions.json."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from hypnoctl.importers.database import Database
from hypnoctl.importers.rows import BadRow, SourceRow
from hypnoctl.importers.target import Item, Record, Target, as_datum, digest
from hypnoctl.importers.text_files import Rows
from hypnod._contract.kinds import PERMANENT_FIELDS, Kind

TOOL = "aidd"

# For each kind of permanent memory, the field that has its title in a JSON file.
TITLES = {"decision": "decision", "mistake": "error", "convention": "convention"}

_FINGERPRINT = (
    "avgSentenceLength",
    "sentenceLengthVariance",
    "typeTokenRatio",
    "avgParagraphLength",
    "passiveVoiceRatio",
    "fillerDensity",
    "questionFrequency",
)
_PARTS = {
    "lexicalDiversity": "lexical_diversity",
    "structuralVariation": "structural_variation",
    "voiceAuthenticity": "voice",
    "patternAbsence": "pattern_absence",
    "semanticPreservation": "meaning_kept",
}
_STATUSES = {
    **dict.fromkeys(("approved", "applied", "auto_applied"), "approved"),
    "rejected": "rejected",
    "reverted": "reverted",
}
_DRAFT_FOLDERS = {"rules": "rule", "skills": "skill", "workflows": "workflow"}


def recognises(database: Database) -> bool:
    return database.has("sessions", "data", "branch") or database.has("permanent_memory", "title")


def read(database: Database, target: Target) -> Iterator[Item]:
    tables = _Tables(database, target)
    return database.convert(
        target,
        {
            "sessions": tables.session,
            "observations": tables.observation,
            "permanent_memory": _stored_permanent,
            "tool_usage": partial(tables.detail, "tool_usage"),
            "branches": tables.branch,
            "evolution_candidates": tables.candidate,
            "evolution_log": partial(tables.detail, "evolution_log"),
            "evolution_snapshots": partial(tables.detail, "evolution_snapshots"),
            "drafts": tables.draft,
            "lifecycle_sessions": tables.workflow,
            "banned_patterns": tables.banned_pattern,
            "pattern_detections": tables.detection,
            "audit_scores": tables.score,
        },
    )


def read_json(kind: str, rows: Rows, target: Target) -> Iterator[Item]:
    return target.convert(f"{kind}s", rows, partial(_permanent, kind, TITLES[kind]))


def _stored_permanent(row: SourceRow) -> Iterator[Record]:
    if (kind := row.text("type")) not in PERMANENT_FIELDS:
        raise BadRow(f"Its type is {kind!r}, not one of {', '.join(PERMANENT_FIELDS)}.")
    return _permanent(kind, "title", SourceRow(row.inner("content").rest() | row.rest()))


def _permanent(kind: str, title_field: str, row: SourceRow) -> Iterator[Record]:
    """Convert a decision, mistake or convention, to one id from the database or a JSON file."""
    title = row.required(title_field).strip()
    source = digest(TOOL, kind, row.peek("id") or title)
    at, session = row.time("created_at"), row.text("session_id")
    fields: dict[str, Any] = {}
    if kind == Kind.MISTAKE:
        fields = {"cause": row.text("root_cause"), "occurrences": row.count("occurrences") or 1}
    last_seen = SourceRow(row.fields).time("last_seen_at") or at
    fields = row.rest() | fields
    yield {
        "record": "permanent_statement",
        "source": source,
        "kind": kind,
        "title": title,
        "fields": fields,
        "session": session,
        "at": at,
    }
    if kind == Kind.MISTAKE:
        yield _lesson(source, title, fields.get("fix"), fields["occurrences"], at, last_seen)


def _lesson(
    source: str, error: str, fix: Any, times: int, first: int | None, last: int | None
) -> Record:
    return {
        "record": "lesson_report",
        "source": digest(source, "lesson"),
        "error": error,
        "fix": fix,
        "failures": times,
        "first_seen": first,
        "last_seen": last,
    }


def _work(data: SourceRow) -> list[dict[str, str]]:
    entries = [
        *(
            ("decisions", each.text("decision", "name"), each.text("reasoning"))
            for each in data.inners("decisions")
        ),
        *(
            ("errors", each.text("error", "name"), each.text("fix"))
            for each in data.inners("errorsResolved", "errorsEncountered")
        ),
        *(
            (sort, each.text("name"), "")
            for sort, *names in (
                ("files", "filesModified"),
                ("completed", "tasksCompleted", "completedTasks"),
                ("tools", "toolsCalled"),
                ("skills", "skillsUsed"),
                ("agents", "agentsUsed"),
            )
            for each in data.inners(*names)
        ),
    ]
    return [
        {"sort": sort, "text": text, "detail": detail}
        for sort, text, detail in dict.fromkeys(entries)
        if text.strip()
    ]


def _data_of(row: SourceRow) -> SourceRow:
    if not (data := row.inner("data")).fields and row.peek("data") not in (None, "{}"):
        raise BadRow("Its data is not a JSON object.")
    return data


class _Tables:
    def __init__(self, database: Database, target: Target) -> None:
        self._target = target
        self._decisions: dict[str, list[Record]] = {}
        for row in database.each("evolution_log"):
            with suppress(BadRow):  # The row is kept whole in its own turn.
                if status := _STATUSES.get(row.text("action")):
                    decision = {"status": status, "agent": TOOL, "at": row.time("timestamp")}
                    self._decisions.setdefault(row.text("candidate_id"), []).append(decision)

    def _id(self, sort: str, id: Any) -> str:
        return self._target.id(TOOL, sort, id)

    def detail(self, table: str, row: SourceRow) -> Iterator[Record]:
        """Keep a row of details as a datum under its session or proposal."""
        candidate = row.text("candidate_id")
        parent = self._id("candidate", candidate) if candidate else row.text("session_id")
        yield as_datum(TOOL, table, row, parent)

    def session(self, row: SourceRow) -> Iterator[Record]:
        """Convert a session from its `data`. The time columns may be damaged, so they come last."""
        data = _data_of(row)
        id = data.text("id") or row.required("id")
        provider, task, outcome, tokens, fingerprint = map(
            data.inner, ("aiProvider", "taskClassification", "outcome", "tokenUsage", "fingerprint")
        )
        times = data if data.peek("startedAt") else row
        started_at, ended_at = times.time("started_at"), times.time("ended_at")
        work, passing = _work(data), outcome.take("testsPassing")
        yield as_datum(TOOL, "sessions", row, parent=id)
        for number, entry in enumerate(each for each in work if each["sort"] == "errors"):
            source = digest(TOOL, id, number)
            yield _lesson(source, entry["text"], entry["detail"], 1, started_at, started_at)
        yield {
            "record": "session",
            "id": id,
            "agent": provider.text("client") or TOOL,
            "branch": data.text("branch") or row.text("branch"),
            "model": provider.text("modelId") or row.text("model_id"),
            "provider": provider.text("provider"),
            "model_name": provider.text("model"),
            "parent": data.text("parentSessionId"),
            **{name: task.text(name) for name in ("domain", "nature", "complexity")},
            "started_at": started_at,
            "last_at": ended_at or started_at,
            "ended_at": ended_at,
            "pending": data.texts("tasksPending"),
            "input_tokens": tokens.count("inputTokens"),
            "output_tokens": tokens.count("outputTokens"),
            "tests_passing": None if passing is None else bool(passing),
            "compliance": outcome.number("complianceScore"),
            "reverts": outcome.count("reverts"),
            "reworks": outcome.count("reworks"),
            "feedback": outcome.text("userFeedback"),
            "tasks": sum(entry["sort"] == "completed" for entry in work),
            "fingerprint": [fingerprint.number(name) or 0 for name in _FINGERPRINT]
            if fingerprint.fields
            else None,
            "promoted": ended_at is not None,
            "work": work,
        }

    def observation(self, row: SourceRow) -> Iterator[Record]:
        id, title = self._id("observation", row.required("id")), row.required("title").strip()
        lists = {
            "facts": row.texts("facts"),
            "concepts": row.texts("concepts"),
            "files": list(dict.fromkeys(row.texts("files_read") + row.texts("files_modified"))),
        }
        ending = "".join(f"\n- {item}" for items in lists.values() for item in items)
        shared = {"id": id, "session": row.text("session_id"), "at": row.time("created_at")}
        yield {
            "record": "memory",
            **shared,
            "kind": row.text("type") if row.peek("type") in set(Kind) else None,
            "text": f"{title}\n\n{row.text('content', 'narrative')}{ending}",
            "tags": ["observation"],
            "metadata": row.rest() | {"title": title} | {k: v for k, v in lists.items() if v},
        }
        yield {"record": "observation", **shared}

    def branch(self, row: SourceRow) -> Iterator[Record]:
        data = _data_of(row)
        yield {
            "record": "branch",
            "name": row.required("name"),
            **{name: data.text(name) for name in ("feature", "phase", "plan")},
            "pending": data.texts("pendingTasks"),
            "sessions": data.count("sessionsCount"),
            "archived": bool(row.take("archived")),
            "updated_at": data.time("updatedAt") or row.time("updated_at"),
            "work": _work(data),
        }

    def _proposal(self, sort: str, row: SourceRow, data: SourceRow, **plan: Any) -> Record:
        source_id = row.required("id")
        id, percent = (
            self._id(sort, source_id),
            row.number("confidence") or data.number("confidence"),
        )
        said = [row.required("title"), data.text("description")]
        return {
            "record": "proposal",
            "id": id,
            "kind": "imported",
            "signature": f"imported {id}",
            "status": _STATUSES.get(row.text("status"), "pending"),
            "confidence": min(max(50 if percent is None else percent, 0), 100) / 100,
            "summary": ". ".join(filter(None, said)),
            "created_at": row.time("created_at"),
            "evidence": [{"subject": each} for each in dict.fromkeys(data.texts("evidence"))],
            "decisions": self._decisions.get(source_id),
            "plan": {"model": row.text("model_scope"), **plan, "source": data.rest() | row.rest()},
        }

    def candidate(self, row: SourceRow) -> Iterator[Record]:
        yield self._proposal("candidate", row, _data_of(row))

    def draft(self, row: SourceRow) -> Iterator[Record]:
        data, folder = _data_of(row), row.text("category")
        folder = folder if folder in _DRAFT_FOLDERS else "knowledge"
        name = str(data.peek("filename") or row.peek("id")).lower().removesuffix(".md")
        slug = "-".join(re.findall("[a-z0-9]+", name))[:60] or digest(name)
        draft = {
            "category": _DRAFT_FOLDERS.get(folder, folder),
            "path": f".hypnod/{folder}/{slug}.md",
            "text": row.text("content"),
        }
        yield self._proposal("draft", row, data, draft=draft)

    def workflow(self, row: SourceRow) -> Iterator[Record]:
        phases = [
            [each.time("enteredAt"), each.time("exitedAt"), each.text("notes")]
            for each in row.inners("phases")
        ]
        yield {
            "record": "workflow",
            "id": self._id("workflow", row.required("id")),
            "feature": row.required("feature"),
            "session": row.text("session_id"),
            "status": row.text("status") or "active",
            "phases": phases or [[row.time("created_at"), None, ""]],
        }

    def banned_pattern(self, row: SourceRow) -> Iterator[Record]:
        yield {
            "record": "banned_pattern",
            "id": self._id("banned", row.required("id")),
            "pattern": row.required("pattern"),
            "is_expression": row.text("type") == "regex",
            "category": row.text("category") or None,
            "severity": row.text("severity") or None,
            "hint": row.text("hint"),
            "model": row.text("model_scope"),
            "confidence": 0 if row.take("active") == 0 else 1,
        }

    def detection(self, row: SourceRow) -> Iterator[Record]:
        if row.text("source").startswith("false_positive"):
            yield as_datum(TOOL, "pattern_detections", row)
            return
        pattern = row.text("pattern_id")
        yield {
            "record": "detection_statement",
            "source": digest(TOOL, "detection", row.peek("id"), row.peek("created_at")),
            "pattern": pattern and self._id("banned", pattern),
            "text": row.text("matched_text"),
            **_occasion(row),
        }

    def score(self, row: SourceRow) -> Iterator[Record]:
        scores = row.inner("scores")
        parts = scores.inner("dimensions").fields
        yield {
            "record": "style_score",
            "text_hash": row.required("input_hash"),
            "total": scores.number("totalScore"),
            "verdict": row.text("verdict"),
            "parts": {_PARTS.get(name, name): value for name, value in parts.items()},
            **_occasion(row),
        }


def _occasion(row: SourceRow) -> Record:
    return {
        "model": row.text("model_id"),
        "session": row.text("session_id"),
        "at": row.time("created_at"),
    }
