"""Run by test_machine_faults.py, in a mount namespace where the given folder is a small disk."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import hypnod
from hypnod.testing import Daemon
from tests.robustness.scale import sized
from tests.support import NO_MODEL, exported, texts

disk = Path(sys.argv[1])


def fill(h):
    with suppress(OSError), (disk / "junk").open("ab", buffering=0) as junk:
        while junk.write(bytes(4096)):
            pass
    with pytest.raises(hypnod.Error, match=r"is full|free space"):
        for _ in range(10_000):
            h.data.put(bytes(1000))


with Daemon(NO_MODEL, home=disk / "home") as daemon:
    h, bulky = daemon.client(), daemon.client("bulky", timeout=120)
    kept, forgotten, erased = (h.remember(text) for text in ("Kept", "Forgotten", "Erased"))
    h.data.put("small", id="small")
    # Twice the reserve, in megabytes. Data are far quicker to write than memories.
    for _ in range(22 - (of_memories := sized(3, 22))):
        bulky.data.put_many({"content": bytes(10_500)} for _ in range(100))
    for _ in range(of_memories):
        bulky.remember_many(
            {"text": f"{n} " + "filler " * 1500, "kind": "message"} for n in range(100)
        )

    for delete in (
        lambda: h.forget(forgotten.id),
        lambda: h.memories.erase(erased.id),
        lambda: h.data.delete("small"),
    ):
        fill(bulky)
        delete()
    assert texts(h.recall("kept")) == ["Kept"] and exported(h)

    fill(bulky)
    daemon.stop()
    daemon.start()
    fill(bulky)
    h.namespaces.erase("bulky")
    assert shutil.disk_usage(disk).free > 20_000_000
    assert h.remember("There is room again")
    assert "unexpected error" not in daemon.log
