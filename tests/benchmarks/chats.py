"""Whether `context` holds the answer after months of chat with an assistant.

None of the three data sets is shipped here. Each option names a folder of JSON files, whose fields
docs/performance.md lists.
"""

import json
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise
from statistics import mean

from hypnod.testing import Daemon

from .quality import NOTES, sleep_it_off

BATCH = 500
# How a context says that a line no longer holds.
MARK = "(earlier)"


def lives(options):
    return measure(options, options.lives, Life)


def beam(options):
    return measure(options, options.beam, Beam)


def memora(options):
    return measure(options, options.memora, Memora)


def measure(options, folder, chat_type):
    """Each measure's mean over all the questions of a folder's chats, before and after sleep."""
    marks = {"without sleep": defaultdict(list), "with sleep": defaultdict(list)}
    with Daemon({"model": options.model or {}}) as daemon:
        for path in sorted(folder.glob("*.json")) if folder else []:
            h = daemon.client(path.stem, timeout=600)
            chat = chat_type(json.loads(path.read_bytes()))
            ids = store(h, chat.turns())
            for when, found in marks.items():
                if when == "with sleep":
                    sleep_it_off(h)
                for name, mark in chat.ask(h, ids):
                    found[name].append(mark)
                found["off-topic, no context"] += [not context(h, q) for q in NOTES["off_topic"]]
    return {
        when: {name: mean(each) for name, each in sorted(found.items())}
        for when, found in marks.items()
    }


def store(h, turns):
    """Store (speaker, text, session, time) as messages, and return their ids."""
    items = [
        {"kind": "message", "author": author, "text": text, "session": str(session), "at": at}
        for author, text, session, at in turns
    ]
    batches = (items[start : start + BATCH] for start in range(0, len(items), BATCH))
    ids = [memory.id for batch in batches for memory in h.remember_many(batch)]
    h.admin.wait_indexed()
    return ids


def context(h, question, budget=1000):
    return h.context(question, budget, touch=False, time_zone="UTC").text


def day_of(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


class Life:
    """An answer is in the context if each of the question's regular expressions matches a line."""

    def __init__(self, life):
        self.sessions, self.questions = life["sessions"], life["questions"]

    def turns(self):
        first = datetime.now(UTC) - timedelta(days=self.sessions[-1]["day"] + 2)
        for number, session in enumerate(self.sessions):
            for minute, (author, text) in enumerate(session["turns"]):
                yield author, text, number, first + timedelta(days=session["day"], minutes=minute)

    def ask(self, h, _ids):
        for question in self.questions:
            is_weak = all(hit.weak for hit in h.recall(question["ask"], touch=False))
            if (kind := question["kind"]) == "none":
                yield "never said, all weak", is_weak
                continue
            lines = context(h, question["ask"], 400).splitlines()
            answers = partial(has_all, question["want"])
            current = [line for line in lines if MARK not in line]
            yield "answered, not weak", not is_weak
            yield "in context", answers(lines)
            yield f"in context: {kind}", answers(lines)
            if kind == "reply":
                yield "reply beside its question", any(map(answers, pairwise(lines)))
            elif kind == "coexist":
                yield "both stand", answers(current)
            elif kind == "changed":
                old = [each for each in lines if has_all(["|".join(question["old"])], [each])]
                is_told_apart = all(MARK in line or answers([line]) for line in old)
                yield "old value told from new", is_told_apart and answers(current + old)


def has_all(patterns, lines):
    return all(any(re.search(each, line, re.I) for line in lines) for each in patterns)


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


class Beam:
    """Questions name the messages that hold their evidence."""

    def __init__(self, chat):
        self.messages, self.questions = chat["messages"], chat["questions"]
        self.quotations = Quotations([each["text"] for each in self.messages], words=8)

    def turns(self):
        for n, m in enumerate(self.messages):
            yield m["role"], m["text"], m["session"], day_of(m["date"]) + timedelta(seconds=n)

    def ask(self, h, ids):
        for question in self.questions:
            hits = h.recall(question["ask"], 10, touch=False)
            is_weak, evidence = all(hit.weak for hit in hits), question["evidence"]
            if not evidence:
                yield "never said, all weak", is_weak
                continue
            found = {self.messages[ids.index(hit.memory.id)]["id"] for hit in hits}
            quoted = self.quotations.in_context(context(h, question["ask"], 1500))
            shown = {self.messages[n]["id"] for n in quoted}
            yield "answered, not weak", not is_weak
            yield "recall@10", mean(each in found for each in evidence)
            yield "in context", mean(each in shown for each in evidence)
            if question.get("current"):
                yield "the later value in context", not shown.isdisjoint(question["current"])


class Memora:
    """Some turns are labelled as telling, and some sessions as replacing an earlier one."""

    def __init__(self, month):
        self.month = month
        turns = [(session, *turn) for session in month["sessions"] for turn in session["turns"]]
        self.said = [turn for turn in turns if turn[2].strip()]
        self.quotations = Quotations([text for _, _, text, _ in self.said], words=6)
        # The session of each telling turn, by the turn's number.
        self.telling = {
            n: session["id"]
            for n, (session, role, _, tells) in enumerate(self.said)
            if tells and role == "user"
        }

    def turns(self):
        for n, (session, role, text, _) in enumerate(self.said):
            yield role, text, session["id"], day_of(session["date"]) + timedelta(seconds=n)

    def ask(self, h, ids):
        for question in self.month["questions"]:
            shown = self.quotations.in_context(context(h, question["ask"], 800))
            told = {self.telling.get(n) for n in shown}
            yield "in context", mean(each in told for each in question["evidence"])
        if facts := list(h.facts.list(history=True)):
            yield from self.judge(facts, {ids[n]: session for n, session in self.telling.items()})

    def judge(self, facts, session_of):
        drawn = defaultdict(list)
        for fact in facts:
            sessions = {session_of[id] for id in fact.sources if id in session_of}
            yield "facts from a telling turn", bool(sessions)
            for session in sessions:
                drawn[session].append(fact)
        for session in set(session_of.values()):
            yield "telling sessions with a fact", session in drawn
        for session in drawn.keys() & set(self.month["standing"]):
            yield "unchanged tastes that stand", any(not f.replaced_by for f in drawn[session])
        for old in (each["replaces"] for each in self.month["sessions"] if "replaces" in each):
            yield "changed tastes replaced", any(f.replaced_by for f in drawn.get(old, ()))
