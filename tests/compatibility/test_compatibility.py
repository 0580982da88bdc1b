"""What was released keeps working. `.ci/run` checks the protocol, with `buf breaking`."""

import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.filling import read_everything
from tests.support import DEFAULT_MODEL, exported, run, texts

from .surface import surface

FOLDER = Path(__file__).parent


def test_no_name_argument_flag_or_setting_has_gone():
    assert set((FOLDER / "surface.txt").read_text().splitlines()) - set(surface()) == set()


@pytest.mark.usefixtures("daemon")  # It has downloaded the model.
@pytest.mark.parametrize("way", ["database", "export"])
@pytest.mark.parametrize(
    "export", sorted(FOLDER.glob("format-*.jsonl")), ids=lambda file: file.stem
)
def test_what_a_release_stored_opens_whole(start, export, way):
    released = [
        each for line in export.read_text().splitlines() if "record" in (each := json.loads(line))
    ]
    daemon = start(DEFAULT_MODEL)
    daemon.stop()
    # Back to when it was written, so that nothing in it has aged out.
    written = max(each.get("recorded_at", 0) for each in released) / 1e6 + 60
    daemon.advance(datetime.fromtimestamp(written, UTC) - datetime.now(UTC))
    if way == "database":
        (daemon.home / "hypnod.db").write_bytes(
            gzip.decompress(export.with_suffix(".db.gz").read_bytes())
        )
    daemon.start()
    if way == "export":
        assert run("hypnoctl", "--home", daemon.home, "import", export, "--strict").returncode == 0

    h = daemon.client("shop")
    now = exported(h)
    assert [old for old in released if not any(old.items() <= new.items() for new in now)] == []
    h.admin.wait_indexed()
    h.remember("I live in Berlin.")
    h.consolidate()  # The first format has no facts.
    assert all(read_everything(h).values())
    assert texts(h.recall("which database?", 1)) == ["The shop runs on Postgres 16"]
    assert h.lessons.suggest("KeyError: 'user'")[0].exact
    assert {check.status for check in h.admin.doctor()} == {"ok"}
