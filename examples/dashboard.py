"""Fills a throwaway daemon with an invented shop's month, and saves a copy of its page.

Usage: python examples/dashboard.py FILE
"""

import subprocess
import sys
from datetime import timedelta

from hypnod.testing import Daemon

NOTES = [
    ("belief", "Money is stored as whole cents, never as floats", "billing"),
    ("decision", "The orders API pages with cursors, since offsets skipped rows", "checkout"),
    ("convention", "Migrations are never edited once they have run in staging", "database"),
    ("fact", "The refund window is 30 days from delivery", "billing"),
    ("fact", "The refund window is 14 days from delivery", "billing"),
    ("insight", "Checkout failures cluster in the ten minutes after a deploy", "checkout"),
    ("note", "The slow product search was traced to a missing index on sku", "search"),
    ("note", "The slow product search was traced to a missing index on sku.", "search"),
    ("fact", "Refunds over 500 euros need a second approval", "billing"),
]
CHATS = {
    "Plan the refund flow": [
        "I'm the on-call engineer for billing. We deploy on Tuesdays.",
        "Noted. Shall refunds go back to the card, or become store credit?",
        "Always back to the card. Never retry a refund without an idempotency key.",
        "Then the refund id is the key, and a retry is safe.",
    ],
    "Speed up the test suite": [
        "I use Vim, and I prefer short answers with the command first.",
        "Run pytest -n auto. Each worker needs its own database file.",
    ],
    "Move receipts to a queue": [
        "We deploy on Thursdays now, not Tuesdays. Can receipts leave the request path?",
        "Yes. Put them on the Redis queue, and send them from a worker.",
        "Good, but a refund receipt must go out within a minute.",
        "I gave refund receipts their own queue, so a newsletter cannot delay them.",
    ],
}
RELATIONS = [
    ("checkout", "calls", "billing"),
    ("reports", "reads", "billing"),
    ("payments team", "owns", "billing"),
    ("billing", "stores_in", "Postgres"),
    ("billing", "calls", "payment gateway"),
    ("billing", "queues_in", "Redis"),
    ("billing", "reads", "tax tables"),
    ("checkout", "calls", "shipping"),
]
FAILURES = [
    ("ModuleNotFoundError: No module named 'yaml'", "Ran `pip install pyyaml`", 3),
    ("sqlite3.OperationalError: database is locked", "Give each test worker its own file", 6),
    ("TimeoutError: the payment sandbox did not answer", None, 3),
]


def live(daemon, h):
    for relation in RELATIONS:
        h.graph.relate(*relation)
    for error, fix, times in FAILURES:
        for _ in range(times):
            h.lessons.record_failure(error)
        if fix:
            h.lessons.record_success(error, fix)
    for week, (title, turns) in enumerate(CHATS.items()):
        for kind, text, tag in NOTES[3 * week : 3 * week + 3]:
            h.remember(text, kind, tags=[tag])
            daemon.advance(timedelta(days=3))
        session = h.sessions.start(title=title, branch="refunds", model="small-2")
        for turn, text in enumerate(turns):
            session.add_message("assistant" if turn % 2 else "user", text)
        session.update(completed=[title], pending=["Review the change with the payments team"])
        session.end(tests_passing=True)
        h.admin.wait_indexed()
        h.consolidate()
    h.evolution.propose_draft("rule", "Give each test worker its own database", "# Test databases")
    session = h.sessions.start(title="Retry failed refunds", branch="refunds", model="small-2")
    session.add_message("user", "Is it safe to retry a refund?")
    h.coding.advise(session.id, "Is it safe to retry a refund?")


if __name__ == "__main__":
    with Daemon() as daemon:
        live(daemon, daemon.client("shop"))
        command = ["-m", "hypnoctl", "--home", daemon.home, "-n", "shop", "dashboard", sys.argv[1]]
        subprocess.run([sys.executable, *command], check=True)
