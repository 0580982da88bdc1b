import json
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypnod_daemon.subjects.lessons.signature import Failure

# Faults provoked in real tools, three runs each. Their folders are invented.
OUTPUTS = json.loads(Path(__file__).with_name("outputs.json").read_text())


def digest(output):
    return Failure.of(output).digest


def test_runs_of_one_fault_share_a_signature():
    same = [digest(other) == digest(first) for first, *rest in OUTPUTS.values() for other in rest]
    assert sum(same) / len(same) >= 0.97


def test_no_two_faults_do():
    faults = defaultdict(set)
    for fault, outputs in OUTPUTS.items():
        for output in outputs:
            faults[digest(output)].add(fault)
    assert [each for each in faults.values() if len(each) > 1] == []


@pytest.mark.parametrize(
    "wrap",
    [
        lambda output: output.replace("\n", "\r\n"),
        lambda output: "\n".join(f"2026-03-01T10:00:00.123Z {line}" for line in output.split("\n")),
        lambda output: output.join(["".join(f"\nstep {n} done\n" for n in range(30))] * 2),
    ],
    ids=["crlf", "timestamps", "in a log"],
)
def test_how_it_was_captured_does_not_matter(wrap):
    assert [name for name, (run, *_) in OUTPUTS.items() if digest(wrap(run)) != digest(run)] == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Process completed with exit code 1.", "Process completed with exit code 137."),
        ("Error: deploy failed\nexit status 1", "Error: deploy failed\nexit status 2"),
        ("Cannot find module '@babel/core'", "Cannot find module '@angular/core'"),
        ("connect ECONNREFUSED 10.0.0.1:5432", "connect ECONNREFUSED 10.0.0.1:6379"),
        ("No module named 'shard_1234'", "No module named 'shard_1235'"),
        ("ORA-00942: error", "ORA-00001: error"),
        ("$ make\nChecking config failed: no host", "$ make\nDownloading model failed: 403"),
        ("Cannot find module './db/index.js'", "Cannot find module './auth/index.js'"),
        ("the build is flaky", "the cache is cold"),
        ("找不到模块", "连接被拒绝"),
    ],
)
def test_what_changes_the_fix_is_kept(one, other):
    assert digest(one) != digest(other)


@given(
    st.text(st.sampled_from("a1 /\\:.'(\n\t\r^|E[-"), min_size=1).filter(str.strip),
    st.integers(1, 300),
)
def test_any_output_has_a_bounded_signature(piece, times):
    assert 0 < len(Failure.of(f"error: {piece * times}x").signature) <= 2000
