"""The kinds and states of a memory."""

from enum import StrEnum


class Kind(StrEnum):
    BELIEF = "belief"
    DECISION = "decision"
    MISTAKE = "mistake"
    CONVENTION = "convention"
    NOTE = "note"
    FACT = "fact"
    PREFERENCE = "preference"
    INSIGHT = "insight"
    MESSAGE = "message"
    PATTERN = "pattern"
    CONTEXT = "context"
    TOOL_OUTCOME = "tool_outcome"
    WORKFLOW_OUTCOME = "workflow_outcome"
    SEED = "seed"


# The kinds of permanent memory, and what each has in its metadata beside a title.
PERMANENT_FIELDS = {
    "decision": ("reasoning", "alternatives"),
    "mistake": ("cause", "fix", "prevention"),
    "convention": ("example", "rationale"),
}


class State(StrEnum):
    ACTIVE = "active"
    DORMANT = "dormant"
    DREAMING = "dreaming"
    COMPOSTING = "composting"
