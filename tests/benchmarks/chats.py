"""Whether `context` holds the answer after months of chat with an assistant.

None of the three data sets is shipped here. Each option names a folder of JSON files, whose fields
docs/performance.md lists.
"""

import json
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import mean

from hypnod.testing import Daemon

from .quality import NOTES

BATCH = 500


def lives(options):
    return measure(options, options.lives, ask_life)


def beam(options):
    return measure(options, options.beam, ask_beam)


def memora(options):
    return measure(options, options.memora, ask_memora)


def measure(options, folder, ask):
    """Each measure's mean over all the questions of a folder's chats."""
    marks = defaultdict(list)
    with Daemon({"model": options.model or {}}) as daemon:
        for path in sorted(folder.glob("*.json")) if folder else []:
            h = daemon.client(path.stem, timeout=600)
            for name, mark in ask(h, json.loads(path.read_bytes())):
                marks[name].append(mark)
            marks["off-topic, no context"] += [not context(h, each) for each in NOTES["off_topic"]]
    return {name: mean(each) for name, each in sorted(marks.items())}


def store(h, turns):
    """Store (speaker, text, session, time) as messages, let it sleep, and return their ids."""
    items = [
        {"kind": "message", "author": author, "text": text, "session": str(session), "at": at}
        for author, text, session, at in turns
    ]
    batches = (items[start : start + BATCH] for start in range(0, len(items), BATCH))
    ids = [memory.id for batch in batches for memory in h.remember_many(batch)]
    h.admin.wait_indexed()
    h.consolidate()
    return ids


def context(h, question, budget=1000):
    return h.context(question, budget, touch=False, time_zone="UTC").text


def day_of(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def ask_life(h, life):
    """An answer is in the context if each of the question's regular expressions matches a line."""
    first = datetime.now(UTC) - timedelta(days=life["sessions"][-1]["day"] + 2)
    store(
        h,
        (
            (author, text, number, first + timedelta(days=session["day"], minutes=minute))
            for number, session in enumerate(life["sessions"])
            for minute, (author, text) in enumerate(session["turns"])
        ),
    )
    for question in life["questions"]:
        is_weak = all(hit.weak for hit in h.recall(question["ask"], touch=False))
        if question["kind"] == "none":
            yield "never said, all weak", is_weak
            continue
        lines = context(h, question["ask"], 400).splitlines()

        def answers(lines, wanted=question["want"]):
            return all(any(re.search(each, line, re.I) for line in lines) for each in wanted)

        yield "answered, not weak", not is_weak
        yield "in context", answers(lines)
        yield f"in context: {question['kind']}", answers(lines)
        if question["kind"] == "reply":
            yield "reply beside its question", any(map(answers, pairwise(lines)))


class Quotations:
    """Tells which texts a context quotes: by a run of words that is in no other text."""

    def __init__(self, texts, words):
        self.words = words
        runs = [self.runs_of(text) for text in texts]
        uses = Counter(run for each in runs for run in each)
        self.own = [{run for run in each if uses[run] == 1} for each in runs]

    def runs_of(self, text):
        words = re.findall(r"\w+", text.lower())
        return set(zip(*(words[n:] for n in range(self.words)), strict=False)) or {tuple(words)}

    def in_context(self, text):
        shown = self.runs_of(text)
        return {number for number, own in enumerate(self.own) if not own.isdisjoint(shown)}


def ask_beam(h, chat):
    messages = chat["messages"]
    turns = (
        (m["role"], m["text"], m["session"], day_of(m["date"]) + timedelta(seconds=n))
        for n, m in enumerate(messages)
    )
    ids = store(h, turns)
    quotations = Quotations([each["text"] for each in messages], words=8)
    for question in chat["questions"]:
        hits = h.recall(question["ask"], 10, touch=False)
        is_weak, evidence = all(hit.weak for hit in hits), question["evidence"]
        if not evidence:
            yield "never said, all weak", is_weak
            continue
        found = {messages[ids.index(hit.memory.id)]["id"] for hit in hits}
        quoted = quotations.in_context(context(h, question["ask"], 1500))
        shown = {messages[n]["id"] for n in quoted}
        yield "answered, not weak", not is_weak
        yield "recall@10", mean(each in found for each in evidence)
        yield "in context", mean(each in shown for each in evidence)
        if question.get("current"):
            yield "the later value in context", not shown.isdisjoint(question["current"])


def ask_memora(h, month):
    turns = [(session, *turn) for session in month["sessions"] for turn in session["turns"]]
    turns = [turn for turn in turns if turn[2].strip()]
    store(
        h,
        (
            (role, text, session["id"], day_of(session["date"]) + timedelta(seconds=n))
            for n, (session, role, text, _) in enumerate(turns)
        ),
    )
    quotations = Quotations([text for _, _, text, _ in turns], words=6)
    for question in month["questions"]:
        shown = (turns[n] for n in quotations.in_context(context(h, question["ask"], 800)))
        told = {session["id"] for session, role, _, tells in shown if tells and role == "user"}
        yield "in context", mean(each in told for each in question["evidence"])
