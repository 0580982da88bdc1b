"""Reads a file in the format of LoCoMo (Maharana et al., ACL 2024), which is not shipped here."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime

# Category 5 has questions that the conversation does not answer.
SCORED_CATEGORIES = (1, 2, 3, 4)


@dataclass
class Conversation:
    name: str
    # As the arguments of `remember`. The turn's label is in the metadata, which is not searched.
    turns: list
    # Each with the set of labels of its evidence.
    questions: list


def read(path):
    return [
        Conversation(
            sample["sample_id"],
            list(turns_of(sample["conversation"])),
            [
                (qa["question"], evidence_of(qa))
                for qa in sample["qa"]
                if qa["category"] in SCORED_CATEGORIES and qa.get("evidence")
            ],
        )
        for sample in json.loads(path.read_bytes())
    ]


def turns_of(conversation):
    for session, turns in conversation.items():
        if not re.fullmatch(r"session_\d+", session):
            continue
        at = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in turns:
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield {
                "text": turn["text"] + caption,
                "kind": "message",
                "author": turn["speaker"],
                "session": session,
                "at": at.replace(tzinfo=UTC),
                "metadata": {"label": turn["dia_id"]},
            }


def evidence_of(qa):
    """A label that names no turn stays, and counts as missed."""
    return {label for entry in qa["evidence"] for label in re.split(r"[;,]\s*|\s+", entry) if label}


def recall_at(k, h, questions):
    """For each question, the share of its evidence that is among the top k."""
    shares = []
    for question, evidence in questions:
        hits = h.recall(question, k, touch=False, time_zone="UTC")
        found = {hit.memory.metadata.get("label") for hit in hits}
        shares.append(len(found & evidence) / len(evidence))
    return shares
