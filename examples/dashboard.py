"""Fills a throwaway daemon with an invented shop's month, and writes its dashboard.

Usage: python examples/dashboard.py FILE
"""

import random
import subprocess
import sys
from datetime import timedelta

from hypnod.testing import Daemon

SERVICES = ["checkout", "billing", "search", "shipping", "accounts", "reports"]
REMARKS = [
    ("fact", "The {} service keeps its queue in Redis (ticket {})"),
    ("note", "A slow query in {} was traced to a missing index (ticket {})"),
    ("decision", "The {} API pages with cursors, since offsets skipped rows (ticket {})"),
    ("context", "Today's work on {} is the retry logic (ticket {})"),
    ("insight", "Failures in {} cluster just after a deploy (ticket {})"),
]
RELATIONS = {
    "checkout": ["billing", "shipping", "accounts", "Redis"],
    "billing": ["Postgres", "payment gateway", "tax tables"],
    "search": ["catalogue", "Redis"],
    "shipping": ["Postgres", "label printer", "carrier API"],
    "reports": ["Postgres", "catalogue", "warehouse"],
    "accounts": ["mail relay"],
}
FAILURES = [
    ("ModuleNotFoundError: No module named 'yaml'", "Ran `pip install pyyaml`", 9),
    ("sqlite3.OperationalError: database is locked", "Give each test worker its own file", 6),
    ("Error: listen EADDRINUSE: address already in use", "Stop the old dev server first", 4),
    ("TimeoutError: the payment sandbox did not answer", None, 3),
]


def live(daemon, h):
    pick = random.Random(1)
    for source, targets in RELATIONS.items():
        for target in targets:
            h.graph.relate(source, "depends_on", target)
    for error, fix, times in FAILURES:
        for _ in range(times):
            h.lessons.record_failure(error)
        if fix:
            h.lessons.record_success(error, fix)
    for day in range(29):
        daemon.advance(timedelta(days=1))
        if day % 7 < 5:
            h.remember_many(
                {"text": text.format(name, pick.randrange(900)), "kind": kind, "tags": [name]}
                for kind, text in pick.choices(REMARKS, k=pick.randrange(3, 10 + day))
                for name in [pick.choice(SERVICES)]
            )
            model, skill = pick.choice([("large", 88), ("medium", 77), ("small", 62)])
            session = h.sessions.start(model=model, domain="backend")
            session.end(tests_passing=pick.random() < skill / 100, compliance=pick.gauss(skill, 3))
            h.consolidate()
    h.remember("Money is stored as whole cents, never as floats", kind="belief", tags=["billing"])
    h.evolution.propose_draft("rule", "Give each test worker its own database", "# Test databases")


with Daemon({"model": {"name": "none"}}) as daemon:
    live(daemon, daemon.client("shop"))
    command = ["-m", "hypnoctl", "--home", daemon.home, "-n", "shop", "dashboard", sys.argv[1]]
    subprocess.run([sys.executable, *command], check=True)
