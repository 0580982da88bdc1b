"""Mangled input for the importers, the daemon's own import and the spool."""

import json
import random
from contextlib import suppress
from datetime import timedelta

from click.testing import CliRunner

import hypnod
from hypnoctl.main import main
from tests.filling import fill, read_everything
from tests.support import eventually, exported

from .scale import sized

ODD = [
    None,
    "",
    "x",
    "\0",
    "\ud800",
    0,
    -1,
    2**53,
    2**70,
    1e308,
    True,
    [],
    [[]],
    [1],
    {},
    {"a": {}},
]
FILES = [
    'text,created_at,tags\n"a, b",2026-01-02,x\nc,1767225600,"[""y""]"\n',
    "# Notes\n\nLast updated: 2026-01-02 10:00\n\n## A\n- one\n  more\n\n1. two\n",
    [{"id": "1", "memory": "a", "metadata": {"n": 1}, "created_at": "2026-01-02", "tags": ["x"]}],
    [{"note_id": "1", "content": "a", "section": "A", "updated_at": {"$date": "2026-01-02"}}],
    [{"id": "a", "content": "YQ==", "causal_parent": None, "metadata": {"category": "belief"}}],
    [{"type": "entity", "name": "a", "entityType": "t", "observations": ["o"]}],
    [
        {"_type": "node", "labels": ["P"], "name": "a"},
        {"_type": "relationship", "source": "a", "rel_type": "r", "target": "b"},
    ],
    [{"messages": [{"role": "user", "content": "a", "timestamp": "2026-01-02"}]}],
    [{"id": "1", "error": "e", "fix": "f", "occurrences": 2}],
    [
        {"hypnod_export": 1, "namespaces": 1},
        {"namespace": "n"},
        {"record": "datum", "id": "a"},
        {"end": 1},
    ],
]


def mangled_value(value, pick):
    if isinstance(value, dict | list) and value and pick.random() < 0.9:
        copy, place = (
            value.copy(),
            pick.choice(list(value) if isinstance(value, dict) else range(len(value))),
        )
        copy[place] = mangled_value(value[place], pick)
        return copy
    return pick.choice(ODD)


def mangled_bytes(raw, pick):
    at = pick.randrange(len(raw))
    return (
        raw[:at]
        + pick.choice([b"", b'"', b"\n", b"\xff", b"\0", b"{", raw[:9]])
        + raw[at + pick.randrange(4) :]
    )


def test_importers(start, tmp_path):
    daemon, pick, file = start(), random.Random(0), tmp_path / "file"
    for turn in range(sized(150, 3000)):
        sample = FILES[turn % len(FILES)]
        if isinstance(sample, list):
            sample = "\n".join(
                json.dumps(mangled_value(row, pick) if turn % 3 else row) for row in sample
            )
        file.write_bytes(mangled_bytes(sample.encode(), pick) if turn % 3 != 1 else sample.encode())
        arguments = ["--home", str(daemon.home), "-n", "fuzz", "import", str(file)]
        result = CliRunner().invoke(main, arguments)
        assert not isinstance(result.exception, Exception), (file.read_bytes(), result.exception)
    read_everything(daemon.client("fuzz"))
    assert "unexpected error" not in daemon.log


def test_whatever_records_are_accepted_can_be_used(start):
    daemon, pick = start(), random.Random(0)
    fill(h := daemon.client("shop"))
    records = exported(h)
    for _ in range(sized(6, 150)):
        h.namespaces.erase("shop")
        mangled = (mangled_value(each, pick) if pick.random() < 0.3 else each for each in records)
        h.transfer.import_records([json.dumps(each).encode() for each in mangled])
        read_everything(h)
        for proposal in list(h.proposals.list()) + list(h.proposals.list(status="approved")):
            with suppress(hypnod.FailedPrecondition, hypnod.NotFound):
                h.proposals.revert(
                    proposal.id
                ) if proposal.status == "approved" else h.proposals.reject(proposal.id)
        daemon.advance(timedelta(hours=1))
        assert h.consolidate().outcome == "completed"
        assert "unexpected error" not in daemon.log


def test_the_spool_reader(start):
    daemon, pick = start(), random.Random(0)
    daemon.stop()
    with hypnod.Client("default", home=daemon.home) as h:
        h.later.remember("a", tags=["t"], metadata={"n": 1})
        h.later.put("b", id="d", ttl=timedelta(days=1))
        h.later.record_failure("c")
        h.later.record_experience("s", "a", 1)
        h.later.record_step("s", "prompt", "hello")
    lines = [
        line for file in daemon.home.glob("spool/*") for line in file.read_bytes().splitlines()
    ]
    mangled = [
        mangled_bytes(line, pick)
        if turn % 2
        else json.dumps(mangled_value(json.loads(line), pick)).encode()
        for turn, line in enumerate(pick.choices(lines, k=sized(300, 5000)))
    ]
    mangled.append(rb'{"v": 1, "rpc": "Remember", "at": 1, "request": {"ttl": "\ud800"}}')
    mangled.append(rb'{"v": 1, "rpc": "Remember", "at": 1, "request": {"\ud800": 1}}')
    last = {"v": 1, "rpc": "Remember", "at": 1, "request": {"text": "Sound", "key": "last"}}
    (daemon.home / "spool/z-1.jsonl").write_bytes(
        b"\n".join([*mangled, json.dumps(last).encode(), b""])
    )
    daemon.start()
    h = daemon.client()
    eventually(lambda: h.memories.get(key="last"), 60)
    assert list(h.admin.refused_writes())
    assert "unexpected error" not in daemon.log
