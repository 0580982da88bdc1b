import random
from contextlib import closing

import apsw
import pytest

import hypnod
from tests.support import DEFAULT_MODEL, eventually, files_holding, texts

MARKER = "zanzibarquux"


def test_an_erased_memory_is_in_no_file(start):
    daemon = start(DEFAULT_MODEL)
    h = daemon.client()
    talk = h.remember_many(
        {"text": text, "kind": "message", "session": "s"}
        for text in ("What is the word?", f"It is {MARKER}", "Thank you")
    )
    keyed = h.remember(
        f"{MARKER} " * 3000, key=MARKER, tags=[MARKER], metadata={MARKER: MARKER}, author=MARKER
    )
    h.remember("its second version", key=MARKER)
    followed = h.data.put(f"the datum says {MARKER}", remember=True)
    h.admin.wait_indexed()
    assert h.recall(MARKER)[0].weak is False
    assert files_holding(daemon.home, MARKER)

    for id in (talk[1].id, keyed.id, followed.memory_id):
        assert h.memories.erase(id).backups == []
    assert files_holding(daemon.home, MARKER) == []
    assert MARKER not in daemon.log
    assert all("keywords" not in hit.explanation for hit in h.recall(MARKER))
    assert sorted(texts(h.memories.list())) == ["Thank you", "What is the word?"]
    with pytest.raises(hypnod.NotFound):
        h.memories.restore(keyed.id)


def test_nothing_is_left_after_pages_have_split_and_merged(start):
    daemon, dice = start(), random.Random(1)
    h = daemon.client()
    live = {}
    for batch in range(8):
        markers = [f"mark{batch}x{number}x" for number in range(150)]
        made = h.remember_many(
            {"text": f"{m} {'pad ' * dice.choice([1, 9, 80, 700])}", "key": f"{dice.random()}{m}"}
            for m in markers
        )
        live |= {memory.id: marker for memory, marker in zip(made, markers, strict=True)}
        for id in dice.sample(sorted(live), 30):
            h.memories.revise(id, f"{live[id]} again")
        erased = [(h.memories.erase(id), live.pop(id))[1] for id in dice.sample(sorted(live), 40)]
        content = b"".join(file.read_bytes() for file in daemon.home.glob("hypnod.db*"))
        assert [marker for marker in erased if marker.encode() in content] == []


def test_erasing_a_namespace_leaves_not_even_its_name_and_spares_the_others(start):
    daemon = start()
    bakery, florist = daemon.client(f"bakery-{MARKER}"), daemon.client("florist")
    florist.remember_many({"text": f"bouquet {n}"} for n in range(12))
    bakery.cherish(bakery.remember(f"rye {MARKER}", request_id=MARKER).id)
    bakery.data.put(MARKER, id=MARKER)
    bakery.events.publish(MARKER, [MARKER])
    assert bakery.recall("rye")
    watch = bakery.events.watch()

    florist.namespaces.erase(bakery.namespace)
    assert next(watch).type == "namespace.erased"
    assert (bakery.recall("rye"), bakery.status().total, bakery.data.count()) == ([], 0, 0)
    assert files_holding(daemon.home, MARKER) == []
    assert florist.status().total == len(florist.recall("bouquet", limit=50)) == 12
    assert list(florist.namespaces.list()) == ["florist"]
    assert len((daemon.home / "erased").read_text().splitlines()) == 1
    assert bakery.remember("a new start").version > florist.recall("bouquet")[0].memory.version


@pytest.mark.parametrize("name", ["", None])
def test_erase_needs_a_name(h, name):
    with pytest.raises(hypnod.InvalidArgument):
        h.namespaces.erase(name)


def test_erase_names_a_backup_that_it_cannot_clean(start):
    daemon = start()
    h = daemon.client()
    memory = h.remember(MARKER)
    sound = h.admin.backup(daemon.home / "backups" / "sound.db")
    damaged = sound.with_name("damaged.db")
    damaged.write_bytes(sound.read_bytes().replace(b"zanzibar", b"zanzib4r"))
    assert h.memories.erase(memory.id).backups == [str(damaged)]
    assert h.namespaces.erase("default").backups == [str(damaged)]
    assert files_holding(daemon.home, MARKER) == []


def test_erase_outlasts_a_reader_and_a_caller_that_gives_up(start):
    daemon = start()
    h = daemon.client()
    memory = h.remember(MARKER)
    path = str(daemon.home / "hypnod.db")
    with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM memories").fetchall()
        with pytest.raises(hypnod.DeadlineExceeded):
            daemon.client(timeout=0.5).memories.erase(memory.id)
        assert h.remember("others still write")
    eventually(lambda: not files_holding(daemon.home, MARKER))
