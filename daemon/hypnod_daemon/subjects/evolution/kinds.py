"""The kinds of proposal that evolution files, and the drafts that they carry."""

from __future__ import annotations

import hashlib
import re
from typing import Any

from hypnod.v1 import proposals_pb2 as pb
from hypnod_daemon.engine.markdown import inline
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.evolution import detectors, rules
from hypnod_daemon.subjects.sessions import session_rows

DRAFT, IMPORTED = "draft", "imported"
FOLDERS = {"rule": "rules", "knowledge": "knowledge", "skill": "skills", "workflow": "workflows"}

# For each detector's kind, the category of its draft.
_CATEGORIES = {
    detectors.RECOMMENDATION: "knowledge",
    detectors.CONVENTION: "rule",
    detectors.WORKFLOW: "workflow",
    detectors.COMBINATION: "skill",
    detectors.EFFICIENCY: "knowledge",
    detectors.DRIFT: "knowledge",
    detectors.BAN: "rule",
}
DETECTED = tuple(_CATEGORIES)
# Those that change only the daemon's own state, and the rule that each makes.
RULE_OF = {detectors.BAN: rules.BAN, detectors.RECOMMENDATION: rules.RECOMMENDATION}

_ACTIONS = {
    detectors.BAN: "Tell this model to avoid the pattern, at the start of its sessions.",
    detectors.RECOMMENDATION: "Record it as the model to use for the domain.",
    DRAFT: "Write its file into the project.",
}


def draft(category: str, name: str, text: str) -> dict[str, str]:
    slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:60].strip("-")
    if re.search(r"[^\w ./+-]|\+\+", name, re.ASCII) or len(slug) >= 59 or not slug:
        slug = f"{slug}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")
    return {"category": category, "path": f".hypnod/{FOLDERS[category]}/{slug}.md", "text": text}


def draft_for(kind: str, summary: str, plan: Any) -> dict[str, str]:
    title = kind.replace("_", " ").capitalize()
    text = f"# {title}\n\n{inline(plan['advice'], 2000)}\n\nWhy: {inline(summary, 1000)}\n"
    return draft(_CATEGORIES[kind], f"{kind} {plan['model']} {plan['topic']}", text)


class FromSessions:
    """A kind of proposal whose evidence is sessions."""

    def __init__(self, kind: str) -> None:
        self._rule = RULE_OF.get(kind)
        self.action = _ACTIONS.get(kind, "Accept it, and write its draft if it has one.")

    def quote(self, view: View, subject: str) -> str:
        if not (session := session_rows.SESSIONS.get(view, subject)):
            return ""
        score = "" if session.compliance is None else f"compliance {session.compliance:.0f}"
        return ", ".join(
            filter(None, [f"Session {session.id}", session.model, session.domain, score])
        )

    def still_holds(self, view: View, plan: Any) -> bool:
        return True  # The detectors withdraw what they no longer find.

    def apply(self, tx: Transaction, plan: Any) -> Any:
        return self._rule and rules.enact(tx, self._rule, plan["topic"], plan["model"])

    def revert(self, tx: Transaction, undo: Any) -> bool:
        return not undo or rules.revert(tx, undo)

    def add_details(self, plan: Any, proposal: pb.Proposal) -> None:
        proposal.model = plan.get("model", "")
        if plan.get("draft"):
            proposal.draft.CopyFrom(pb.Draft(**plan["draft"]))
