"""How often recall finds the right memory, and whether it knows when it has not."""

import json
import random
import re
from pathlib import Path
from statistics import mean

from hypnod.testing import Daemon
from tests.support import DEFAULT_MODEL, NO_MODEL

from . import locomo, stage

NOTES = json.loads(Path(__file__).with_name("notes.json").read_text())
# Hits are fetched this deep to be ranked again without one signal.
DEPTH = 100

IDENTIFIERS = [
    (
        lambda r: f"PAY-{r.randrange(1000, 9999)}",
        "Ticket {} was closed after the refund went through",
        "What happened with {} in the end?",
    ),
    (
        lambda r: f"{r.getrandbits(40):010x}",
        "Commit {} fixed a crash in the exporter",
        "Can you tell me what {} changed?",
    ),
    (
        lambda r: f"{r.randrange(10000, 99999)}",
        "Order {} was shipped late to the customer",
        "Why was the customer unhappy about order {}?",
    ),
    (
        lambda r: f"db-{r.randrange(999)}.internal",
        "The host {} ran out of disk space",
        "Is there any known problem on {}?",
    ),
    (
        lambda r: f"E{r.randrange(1000, 9999)}",
        "Error {} means that the cache is stale",
        "I am seeing {} in the logs, what does it mean?",
    ),
]


def measure(options):
    results = {}
    configs = {"model": DEFAULT_MODEL, "no model": NO_MODEL}
    if options.model:
        configs = {"model": {"model": options.model}}
    for label, config in configs.items():
        with Daemon(config) as daemon:
            h = daemon.client(timeout=600)
            results[label] = on_notes(h)
            conversations = locomo.read(options.locomo) if options.locomo else []
            if conversations:
                results[label] |= on_conversations(h, conversations)
            results[label] |= after_sleep(h, conversations)
            if conversations:
                results[label] |= with_a_graph(h, conversations)
    return results


def sleep_it_off(h):
    """Run cycles until none leaves work for later."""
    while "left for later" in h.consolidate().counts:
        pass
    h.admin.wait_indexed()


def after_sleep(h, conversations):
    """Recall on the notes and conversations that are stored already."""
    notes = [note for collection in NOTES["collections"] for note in collection["notes"]]
    sleep_it_off(here := h.scoped("notes"))
    found = locomo.recall_at(1, here, [(note["question"], {note["text"]}) for note in notes])
    results, shares = {"notes after sleep, recall@1": mean(found)}, []
    for conversation in conversations:
        sleep_it_off(here := h.scoped(conversation.name))
        shares += locomo.recall_at(10, here, conversation.questions)
    return results | ({"conversations after sleep, recall@10": mean(shares)} if shares else {})


def all_weak(h, queries):
    return [all(hit.weak for hit in h.recall(query, touch=False)) for query in queries]


def with_a_graph(h, conversations):
    """As a simple extractor would fill it: speakers, related to each name that they say."""
    shares = []
    for conversation in conversations:
        here = h.scoped(conversation.name)
        here.graph.relate_many(
            {"source": turn["author"], "type": "knows", "target": name}
            for turn in conversation.turns
            for name in re.findall(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*", turn["text"])
        )
        shares += locomo.recall_at(10, here, conversation.questions)
    return {"conversations with a graph, recall@10": mean(shares)}


def on_notes(h):
    collections = [collection["notes"] for collection in NOTES["collections"]]
    notes = [note for collection in collections for note in collection]
    h = h.scoped("notes")
    h.remember_many({"text": note["text"], "metadata": {"label": note["text"]}} for note in notes)
    h.admin.wait_indexed()
    questions = [(note["question"], {note["text"]}) for note in notes]
    return {
        "notes, recall@1": mean(locomo.recall_at(1, h, questions)),
        "notes, recall@5": mean(locomo.recall_at(5, h, questions)),
        "notes, real questions all weak": mean(all_weak(h, [q for q, _ in questions])),
        "notes, off-topic all weak": mean(all_weak(h, NOTES["off_topic"])),
        "notes, off-topic no context": mean(
            not h.context(query, touch=False).text for query in NOTES["off_topic"]
        ),
    }


def on_conversations(h, conversations):
    for conversation in conversations:
        h.scoped(conversation.name).remember_many(conversation.turns)
    h.admin.wait_indexed()
    shares, real, off_topic, ranked = {1: [], 5: [], 10: []}, [], [], []
    for conversation in conversations:
        here = h.scoped(conversation.name)
        for k, found in shares.items():
            found += locomo.recall_at(k, here, conversation.questions)
        off_topic += all_weak(here, NOTES["off_topic"])
        for question, evidence in conversation.questions:
            hits = here.recall(question, DEPTH, touch=False, time_zone="UTC")
            real.append(all(hit.weak for hit in hits[:5]))
            ranked.append((hits, evidence))
    signals = sorted({name for hits, _ in ranked for hit in hits for name in hit.explanation})
    whole = recall_without(None, ranked)
    return {
        "questions": len(real),
        **{f"conversations, recall@{k}": mean(found) for k, found in shares.items()},
        "conversations, real questions all weak": mean(real),
        "conversations, off-topic all weak": mean(off_topic),
        "signals": {name: whole - recall_without(name, ranked) for name in signals},
    }


def recall_without(signal, ranked):
    def share(hits, evidence):
        top = sorted(hits, key=lambda hit: hit.explanation.get(signal, 0) - hit.score)[:10]
        return len({hit.memory.metadata["label"] for hit in top} & evidence) / len(evidence)

    return mean(share(*question) for question in ranked)


def identifiers(_options):
    """The share of questions that get their own sentence first, among 100 that are alike."""
    dice, texts, questions = random.Random(0), [], []
    for make, statement, question in IDENTIFIERS:
        for name in list(dict.fromkeys(make(dice) for _ in range(150)))[:100]:
            texts.append(statement.format(name))
            questions.append(question.format(name))
    results = {}
    for system in ("hypnod", "Chroma", "LangGraph"):
        with (
            stage.scratch() as folder,
            stage.serving(system, folder) as place,
            stage.Worker(system, place) as worker,
        ):
            worker.do("write", 0, texts)
            answers = worker.do("search", questions)
        results[system] = mean(
            found[0] == text for (_, found), text in zip(answers, texts, strict=True)
        )
    return results
