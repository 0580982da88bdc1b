"""The queue of what the daemon infers. Other subjects supply its kinds."""

from hypnod_daemon.subjects.proposals import rows as proposal_rows
from hypnod_daemon.subjects.proposals.bookmark import Bookmark
from hypnod_daemon.subjects.proposals.queue import Finding, Queue
from hypnod_daemon.subjects.proposals.rows import (
    APPROVED,
    PENDING,
    WITHDRAWN,
    ProposalRow,
    erase_citing,
    is_known,
)
from hypnod_daemon.subjects.proposals.subject import Proposals

__all__ = [
    "APPROVED",
    "PENDING",
    "WITHDRAWN",
    "Bookmark",
    "Finding",
    "ProposalRow",
    "Proposals",
    "Queue",
    "erase_citing",
    "is_known",
    "proposal_rows",
]
