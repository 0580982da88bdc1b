"""Who said a memory: a person, or an assistant."""

from __future__ import annotations

import json
import re

from hypnod._contract.kinds import Kind
from hypnod_daemon.subjects.memory.rows import MemoryRow

# What programs call the side of a conversation that is not a person.
_ASSISTANT = re.compile(
    r"(?:.*[-_ ])?(?:assistant|ai|bot|chatbot|agent|model|llm|system|tool|function|chatgpt|gpt"
    r"|copilot|codex|gemini)|claude(?:[-_ ](?:code|opus|sonnet|haiku).*)?|gpt-.*"
)


def role_in(metadata: str) -> str:
    """The `role` of a memory's stored metadata, which a session gives to its messages."""
    role = json.loads(metadata).get("role") if '"role"' in metadata else None
    return role if isinstance(role, str) else ""


def is_assistant(author: str, metadata: str) -> bool:
    """Whether an assistant said it, judging by the role, or else by the author's name."""
    speaker = role_in(metadata) or author
    # With a capital and nothing more, it is as likely to be a person.
    return speaker not in ("Claude", "Ai") and bool(_ASSISTANT.fullmatch(speaker.lower()))


def speaker_of(row: MemoryRow) -> str:
    """Who said a message. For another kind of memory, that kind, after its author if it has one."""
    if row.kind == Kind.MESSAGE:
        return row.author or role_in(row.metadata) or row.agent or row.kind
    return f"{row.author} ({row.kind})" if row.author else row.kind
