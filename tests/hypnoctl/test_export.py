import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from tests.filling import fill
from tests.support import BIN, DEFAULT_MODEL, built, query, run, texts


def hypnoctl(daemon, *arguments, status=0):
    result = run("hypnoctl", "--home", daemon.home, *arguments, cwd=daemon.home)
    assert result.returncode == status, result.stderr
    return result


def test_every_table_is_exported_or_declared_left_out(daemon):
    records = built(daemon.home).records
    exported = {table for each in records.types.values() for table in each.tables}
    tables = query(daemon, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    assert {name for (name,) in tables if not name.startswith("sqlite_")} == exported | set(
        records.left_out
    )


def test_an_export_comes_back_the_same(daemon, start, tmp_path):
    old, new = start(DEFAULT_MODEL), start(DEFAULT_MODEL)
    old.client().admin.wait_indexed()
    fill(h := old.client("shop"), vector=[1.0] + [0.5] * 383)
    h.transfer.import_records([b'{"record": "entity_statement", "source": "1", "name": "Oslo"}'])
    one, other, *_ = (each.id for each in h.graph.entities())
    claim = {"owner": "a", "source": one, "type": "near", "target": other, "valid_from": 1}
    claims = [{"record": "dismissed_claim", "key": "1"}, {"record": "claim", "key": "2", **claim}]
    h.transfer.import_records([json.dumps(each).encode() for each in claims])
    old.client("other").remember("Somewhere else")
    h.admin.wait_indexed()
    first, second, copied = (tmp_path / f"{n}.jsonl" for n in range(3))
    hypnoctl(old, "export", first)
    hypnoctl(new, "import", first, "--strict")
    hypnoctl(new, "export", second)
    assert first.read_text().splitlines() == second.read_text().splitlines()
    assert first.stat().st_mode & 0o077 == 0

    present = {json.loads(line).get("record") for line in first.read_text().splitlines()}
    assert present >= {name for name, each in built(old.home).records.types.items() if each.tables}
    assert "Imported 0 of" in hypnoctl(new, "import", first).stdout
    h = new.client("shop")
    h.admin.wait_indexed()
    assert texts(h.recall("which database?", 1)) == ["The shop runs on Postgres 16"]
    assert h.lessons.suggest("KeyError: 'user'")[0].fix == "log in first"
    assert h.data.put("x", id="blob").version > old.client("shop").data.get("blob").version
    assert {check.status for check in h.admin.doctor()} == {"ok"}

    # A copy beside its original.
    hypnoctl(new, "export", copied, "-n", "shop")
    hypnoctl(new, "import", copied, "-n", "copy", "--strict")
    copy = new.client("copy")
    assert sorted(texts(copy.memories.list())) == sorted(texts(h.memories.list()))
    h.namespaces.erase("shop")
    assert "Imported 0 of" in hypnoctl(new, "import", copied, "-n", "copy").stdout
    assert copy.memories.get(copy.data.get("plan").memory_id).text == "Fire the kiln at dawn"


def test_a_cut_or_newer_export_is_said_to_be_so(ctl, h, tmp_path):
    h.remember("Kept")
    lines = ctl("export", "-").splitlines(keepends=True)
    file = tmp_path / "export.jsonl"
    file.write_text("".join(lines[:-1]))
    assert "cut short" in ctl("import", file, status=1)
    file.write_text("".join(lines[:-2] + lines[-1:]))
    assert "when it was written" in ctl("import", file, status=1)
    file.write_text("".join(lines).replace('"hypnod_export":1', '"hypnod_export":9'))
    assert "Upgrade" in ctl("import", file, status=1)


def test_a_bad_record_is_refused_alone(h):
    outcome = h.transfer.import_records(
        [
            b'{"record": "memory", "id": "bad-record-a", "text": "Fine"}',
            b'{"record": "memory", "id": "bad-record-b", "text": "x", "colour": 1}',
            b'{"record": "memory_version", "memory": "absent", "text": "x", "until": 1}',
            b'{"record": "action", "name": "a", "effects": {"x": {"fly": 1}}}',
            b'{"record": "nothing"}',
            b"[",
        ]
    )
    assert sorted(outcome.refused) == [1, 2, 3, 4, 5]
    assert texts(h.memories.list()) == ["Fine"]


def test_a_stalled_export_does_not_hold_the_log(start):
    daemon = start()
    h, log = daemon.client(), daemon.home / "hypnod.db-wal"
    h.data.put_many({"content": "x"} for _ in range(2500))
    pages = h.transfer.export()
    first = next(pages)
    h.data.put_many({"content": bytes(100_000)} for _ in range(100))
    h.jobs.run("prune")
    assert log.stat().st_size < 2**20
    assert first.count + sum(page.count for page in pages) >= 2500


@pytest.mark.parametrize("words", [["export", "-"], ["dashboard", "-"], ["recall", "pay"]])
def test_stored_text_cannot_act_on_a_terminal(daemon, h, words):
    h.remember("pay \u202e001\u2066 \x9b2J \x1b]0;title\x07")
    ours, theirs = pty.openpty()
    command = [BIN / "hypnoctl", "--home", daemon.home, "-n", h.namespace, *words]
    shown = b""
    with subprocess.Popen(command, stdout=theirs), os.fdopen(ours, "rb", 0) as screen:
        os.close(theirs)
        with suppress(OSError):  # How Linux ends a terminal's output.
            while more := screen.read(65536):
                shown += more
    assert b"pay" in shown
    assert not set(shown.decode()) & set("\u202e\u2066\x9b\x07")


def test_an_export_that_was_copied_out_of_a_chat(daemon, h, tmp_path):
    h.remember("Releases go out on Tuesdays")
    lines = hypnoctl(daemon, "-n", h.namespace, "export", "-").stdout
    (file := tmp_path / "pasted").write_text(f"```json\n{lines}```\n")
    assert "(hypnod)" in hypnoctl(daemon, "-n", h.namespace, "import", file).stdout
