"""Whether a context holds the answer after months of chat, in hypnod and in its peers.

None of the four data sets is shipped here. docs/performance.md lists the fields of their files.
"""

import json
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, pairwise
from statistics import mean

from hypnod.testing import Daemon

from . import locomo, readers
from .quality import NOTES

# How a context says that a line, or a part of it, no longer holds.
MARK = re.compile(r"\(earlier\)|\[earlier, since changed")


def conversations(options):
    return measure(
        options, map(Conversation, locomo.read(options.locomo) if options.locomo else [])
    )


def lives(options):
    return measure(options, map(Life, files_in(options.lives)))


def beam(options):
    return measure(options, map(Beam, files_in(options.beam)))


def memora(options):
    return measure(options, map(Memora, files_in(options.memora)))


def files_in(folder):
    return (
        [json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))] if folder else []
    )


def measure(options, chats):
    """Each measure's mean over all the questions of some chats, for each way to read them."""
    marks = defaultdict(lambda: defaultdict(list))
    with Daemon({"model": options.model or {}}) as daemon:
        for number, chat in enumerate(chats):
            turns, h = list(chat.turns()), daemon.client(f"chat-{number}", timeout=600)
            # The peers have only the default model.
            peers = () if options.no_peers or options.model else readers.of_peers(turns)
            for system, reader in chain(readers.of_hypnod(h, turns), peers):
                for name, mark in chat.ask(reader):
                    marks[system][name].append(mark)
                # Some peers are slow in a long chat, so they get a sixth of these.
                is_peer = isinstance(reader, readers.PeerReader)
                off_topic = NOTES["off_topic"][:: 6 if is_peer else 1]
                marks[system]["off-topic, no context"] += [
                    not reader.context(query, 1000) for query in off_topic
                ]
    return {
        system: {name: mean(each) for name, each in sorted(found.items())}
        for system, found in marks.items()
    }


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

    def ask(self, reader):
        for question in self.questions:
            is_weak = all(hit.weak for hit in reader.hits(question["ask"], 5))
            if (kind := question["kind"]) == "none":
                yield "never said, all weak", is_weak
                continue
            lines = reader.context(question["ask"], 400).splitlines()
            answers = partial(has_all, question["want"])
            current = [line for line in lines if not MARK.search(line)]
            yield "answered, not weak", not is_weak
            yield "in context", answers(lines)
            yield f"in context: {kind}", answers(lines)
            if kind == "reply":
                yield "reply beside its question", any(map(answers, pairwise(lines)))
            elif kind == "coexist":
                yield "both stand", answers(current)
            elif kind == "changed":
                old = [each for each in lines if has_all(["|".join(question["old"])], [each])]
                is_told_apart = all(MARK.search(line) or answers([line]) for line in old)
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


class Conversation:
    """One of LoCoMo's, between two friends. Questions name the turns that hold their evidence."""

    def __init__(self, conversation):
        self.said, self.questions = conversation.turns, conversation.questions
        self.labels = [each["metadata"]["label"] for each in self.said]
        self.quotations = Quotations([each["text"] for each in self.said], words=6)

    def turns(self):
        return ((each["author"], each["text"], each["session"], each["at"]) for each in self.said)

    def ask(self, reader):
        for question, evidence in self.questions:
            found = {self.labels[hit.turn] for hit in reader.hits(question, 10)}
            shown = {
                self.labels[n] for n in self.quotations.in_context(reader.context(question, 1000))
            }
            yield "recall@10", mean(each in found for each in evidence)
            yield "in context", mean(each in shown for each in evidence)


class Beam:
    """Questions name the messages that hold their evidence."""

    def __init__(self, chat):
        self.messages, self.questions = chat["messages"], chat["questions"]
        self.quotations = Quotations([each["text"] for each in self.messages], words=8)

    def turns(self):
        for n, m in enumerate(self.messages):
            yield m["role"], m["text"], m["session"], day_of(m["date"]) + timedelta(seconds=n)

    def ask(self, reader):
        for question in self.questions:
            hits = reader.hits(question["ask"], 10)
            is_weak, evidence = all(hit.weak for hit in hits), question["evidence"]
            if not evidence:
                yield "never said, all weak", is_weak
                continue
            found = {self.messages[hit.turn]["id"] for hit in hits}
            quoted = self.quotations.in_context(reader.context(question["ask"], 1500))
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

    def ask(self, reader):
        for question in self.month["questions"]:
            shown = self.quotations.in_context(reader.context(question["ask"], 800))
            told = {self.telling.get(n) for n in shown}
            yield "in context", mean(each in told for each in question["evidence"])
        is_ours = isinstance(reader, readers.HypnodReader)
        if is_ours and (facts := list(reader.h.facts.list(history=True))):
            yield from self.judge(facts, {reader.ids[n]: each for n, each in self.telling.items()})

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
