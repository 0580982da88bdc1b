"""The sets of tools that `--tools` adds."""

from __future__ import annotations

from itertools import islice
from typing import Literal

from hypnoctl.mcp.declaration import Refusal, adds, alters, reads
from hypnoctl.mcp.tools import Tools, listing

_LISTED = 20


class _Sessions(Tools):
    @adds
    def start_session(
        self, id: str = "", branch: str = "", model: str = "", domain: str = ""
    ) -> str:
        """Start a work session, or resume one by its id, and get what it should know."""
        session = self._h.sessions.start(id or None, branch=branch, model=model, domain=domain)
        return f"Session {session.id}\n{session.context}".strip()

    @alters
    def update_session(
        self,
        session: str,
        completed: tuple[str, ...] = (),
        pending: tuple[str, ...] | None = None,
        decision: str = "",
        reasoning: str = "",
    ) -> str:
        """Add finished tasks or a decision to a session, or replace its pending tasks."""
        decisions = [(decision, reasoning)] if decision else None
        self._h.sessions.open(session).update(
            completed=completed, pending=pending, decisions=decisions
        )
        return "Updated."

    @adds
    def observe(self, session: str, title: str, text: str = "") -> str:
        """Record something that was found out in a session."""
        return f"Recorded [{self._h.sessions.open(session).observe(title, text).observation.id}]"

    @adds
    def end_session(self, session: str, tests_passing: bool | None = None) -> str:
        """End a session, and say how it went."""
        return f"Ended {self._h.sessions.open(session).end(tests_passing=tests_passing).id}"


class _Style(Tools):
    @reads
    def audit_style(self, text: str, model: str = "") -> str:
        """Score prose from 0 to 100, and find the phrases that this project avoids."""
        score = self._h.style.score(text, model=model or None)
        found = (
            f"{each.line}:{each.column} {each.match!r} {each.pattern.hint or ''}"
            for each in score.detections[:_LISTED]
        )
        return listing([f"{score.total:.0f}, {score.verdict}. {score.degraded or ''}", *found], "")


class _Learning(Tools):
    @reads
    def choose_strategy(self, task: str, strategies: tuple[str, ...]) -> str:
        """Pick the strategy that has done best for a kind of task, now and then trying another."""
        return str(self._h.learning.choose(task, strategies))

    @adds
    def report_outcome(self, task: str, strategy: str, reward: float) -> str:
        """Say how a strategy did for a kind of task: 1 for success, 0 for failure."""
        learned = self._h.learning.record(task, strategy, reward)
        return f"Its value is now {learned.value:.2f}, after {learned.visits} report(s)."


class _Review(Tools):
    @reads
    def list_proposals(self) -> str:
        """List the changes to memory that wait for a decision, surest first."""
        return listing(
            (
                f"[{each.id} {each.kind} {each.created_at.astimezone().date()}] {each.summary} "
                f"{each.action} " + " ".join(f'"{its.text[:200]}"' for its in each.evidence[:3])
                for each in islice(self._h.proposals.list(), _LISTED)
            ),
            "None is pending.",
        )

    @alters
    def decide_proposal(self, id: str, verdict: Literal["approve", "reject"]) -> str:
        """Apply or turn down a proposal. A person can revert an approval."""
        if verdict == "approve" and not self._writes_files:
            proposal = self._h.proposals.get(id)
            if proposal and proposal.draft:
                raise Refusal(
                    "Approving this writes a file, which is not done over HTTP. In the project, "
                    f"run: hypnoctl proposals approve {proposal.id}"
                )
        decide = self._h.proposals.approve if verdict == "approve" else self._h.proposals.reject
        return f"It is {decide(id).status}."


SETS: dict[str, type[Tools]] = {
    "sessions": _Sessions,
    "style": _Style,
    "learning": _Learning,
    "review": _Review,
}
