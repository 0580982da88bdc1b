"""Puts the facts subject together."""

from __future__ import annotations

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.jobs.report_files import ReportFiles
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.facts import context, export, profile, proposal, rows
from hypnod_daemon.subjects.facts.catching_up import CatchingUp
from hypnod_daemon.subjects.facts.following import Following
from hypnod_daemon.subjects.facts.intake import Intake
from hypnod_daemon.subjects.facts.ledger import Ledger
from hypnod_daemon.subjects.facts.llm import configured_llm
from hypnod_daemon.subjects.facts.service import FactService
from hypnod_daemon.subjects.facts.sleep import FactSettings, Learning, extract_by_rules
from hypnod_daemon.subjects.graph import Graph
from hypnod_daemon.subjects.memory import Memory
from hypnod_daemon.subjects.proposals import Proposals


class Facts:
    """Facts, what replaced them, and the profile."""

    def __init__(self, engine: Engine, proposals: Proposals, memory: Memory, graph: Graph) -> None:
        settings = engine.config.section("facts", FactSettings())
        ledger = Ledger(graph.claims)
        graph.claims.watch_imports(ledger.restate)
        intake = Intake(ledger, proposals.queue)
        following = Following(ledger, intake)
        llm = configured_llm(engine)
        extract, origin = (llm.extract, rows.LLM) if llm else (extract_by_rules, rows.RULES)
        learning = Learning(engine.model, ledger, intake, settings, extract, origin)
        # What the rules have read, an LLM would skip.
        self.catch_up = CatchingUp(engine, intake, is_enabled=llm is None).start
        file = ReportFiles(
            engine.store, engine.reports, {profile.FILE: profile.as_markdown}, lambda *_: True
        )
        self.contribution = Contribution(
            schemas=[Schema.beside("facts", __file__)],
            identified={"fact": "SELECT namespace, id, text FROM facts"},
            records=[export.records(ledger, following)],
            unexported={"fact_keys": "they follow from the facts' texts"},
            services=[FactService(engine.model, memory.writing, ledger, intake, settings)],
            sleep_steps=[learning.step()],
            pruners=[following.prune],
            followers=[following.follow],
            memory_traces=[following.erase],
            recall_guides=[context.leads],
            recall_editors=[context.lift_successors],
            context_editors=[context.annotate],
            proposal_kinds={proposal.KIND: proposal.Replacement(ledger)},
        )
        self.contribution.add(file.contribution("profile", "fact", "sleep"))
        if llm:
            self.contribution.add(llm.contribution)
