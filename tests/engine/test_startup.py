import os
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest

import hypnod
from tests.support import eventually, run


def refusal(home, *arguments, **env):
    result = run("hypnod", "--home", home, *arguments, env=env)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_the_home_and_socket_are_private(start, tmp_path):
    (tmp_path / "a b%20#é").mkdir(mode=0o755)
    daemon = start(home=tmp_path / "a b%20#é")
    assert daemon.client().remember("works")
    assert stat.S_IMODE(daemon.home.stat().st_mode) == 0o700
    modes = {
        each.name: stat.S_IMODE(each.stat().st_mode) for each in daemon.socket.parent.iterdir()
    }
    assert modes == dict.fromkeys(("hypnod.sock", "hypnod.sock.direct", "hypnod.hook"), 0o600)


def test_a_second_daemon_refuses_and_names_the_first(daemon, tmp_path):
    assert f"pid {daemon.pid}" in refusal(daemon.home, "--socket", tmp_path / "s")
    assert "another program is listening" in refusal(tmp_path, "--socket", daemon.socket)
    assert daemon.client().status().pid == daemon.pid


def test_it_starts_over_the_remains_of_a_killed_one(start):
    daemon = start()
    memory = daemon.client().remember("kept")
    daemon.kill()
    assert daemon.socket.exists() and (daemon.home / "hypnod.lock").exists()
    daemon.start()
    assert daemon.client().memories.get(memory.id).text == "kept"


def test_sigterm_drains_and_leaves_one_whole_file(start):
    daemon = start()
    h, acknowledged = daemon.client(timeout=1), []
    watch = h.events.watch()
    h.events.publish("open")
    next(watch)

    def write_until_refused(_):
        with pytest.raises(hypnod.Unavailable):
            while True:
                acknowledged.append(h.data.put(b"x").id)

    with ThreadPoolExecutor(4) as pool:
        writers = pool.map(write_until_refused, range(4))
        eventually(lambda: len(acknowledged) > 50)
        assert daemon.stop() == 0
        list(writers)
    assert not daemon.socket.exists()
    assert [file.name for file in daemon.home.glob("hypnod.db*")] == ["hypnod.db"]
    daemon.start()
    assert all(h.data.get_many(acknowledged))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[modle]\nname = 'x'", "modle.name is not a setting. The nearest is model.name"),
        ("level = 'info'", "The nearest is log.level"),
        ("model = 'none'", "The nearest is model.name"),
        ("[index]\nmax_mib = '1'", "index.max_mib must be a whole number"),
        ("[index]\nmax_mib = true", "index.max_mib must be a whole number"),
        ("[index]\nmax_mib = 0", "above zero"),
        ("[memory]\nfade_below = nan", "from 0 to"),
        ("[log]\nlevel = 'loud'", "'debug' or 'info'"),
        ("[log", "config.toml"),
    ],
)
def test_a_bad_setting_stops_the_start(tmp_path, text, expected):
    (tmp_path / "config.toml").write_text(text)
    assert expected in refusal(tmp_path)
    assert not (tmp_path / "hypnod.db").exists()


def test_places_that_cannot_work_are_explained(tmp_path):
    assert "HYPNOD_SOCKET" in refusal(tmp_path / ("long" * 30))
    (tmp_path / "notes.txt").write_text("mine")
    assert "something else has that name" in refusal(tmp_path, "--socket", tmp_path / "notes.txt")
    assert "Cannot use" in refusal(tmp_path / "notes.txt" / "home")


def alter(sql):
    def change(path):
        with closing(apsw.Connection(str(path))) as connection:
            connection.execute(sql).fetchall()

    return change


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (alter("INSERT INTO migrations VALUES ('memory', '999_future', '')"), "Upgrade hypnod"),
        (alter("PRAGMA user_version = 999"), "Upgrade hypnod"),
        (alter("PRAGMA application_id = 0"), "another program's"),
        (alter("ALTER TABLE data ADD COLUMN extra TEXT"), "altered"),
        (lambda path: os.truncate(path, 0), "damaged"),
        (lambda path: os.truncate(path, 20_000), "damaged"),
        (lambda path: path.write_text("a shopping list\n" * 500), "damaged"),
    ],
)
def test_a_file_that_it_must_not_use_is_refused_untouched(start, spoil, expected):
    daemon = start()
    daemon.stop()
    path = daemon.home / "hypnod.db"
    spoil(path)
    before = path.read_bytes()
    assert expected in refusal(daemon.home)
    assert path.read_bytes() == before


def test_check_reads_every_page(start):
    daemon = start()
    daemon.client().remember_many({"text": f"note {n}"} for n in range(500))
    assert "pid" in refusal(daemon.home, "check")
    daemon.stop()
    assert "sound" in run("hypnod", "--home", daemon.home, "check").stdout
    with (daemon.home / "hypnod.db").open("r+b") as file:
        file.seek(-8192, os.SEEK_END)
        file.write(b"\xff" * 8192)
    assert "damaged" in refusal(daemon.home, "check")


def test_systemd_hears_ready_and_a_watchdog_that_follows_the_writer(start, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "n"))
        manager.settimeout(30)
        daemon = start(env={"NOTIFY_SOCKET": str(tmp_path / "n"), "WATCHDOG_USEC": "400000"})
        assert [manager.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]

        with closing(apsw.Connection(str(daemon.home / "hypnod.db"))) as intruder:
            intruder.set_busy_timeout(5000)
            intruder.execute("BEGIN IMMEDIATE")
            write = threading.Thread(target=daemon.client().data.put, args=[b"stuck"])
            write.start()
            eventually(lambda: "not feeding the watchdog" in daemon.log)
        write.join()
        manager.setblocking(False)
        with pytest.raises(BlockingIOError):
            while manager.recv(99):
                pass
        manager.settimeout(30)
        assert manager.recv(99) == b"WATCHDOG=1"
        daemon.stop()
        assert b"STOPPING=1" in (manager.recv(99) for _ in range(10))


def test_the_light_socket_answers_half_a_character_with_an_error(daemon):
    with socket.socket(socket.AF_UNIX) as hook:
        hook.connect(str(daemon.home / "run/hypnod.hook"))
        hook.sendall(rb'[["Advise", {"\ud800": 1}]]' + b"\n")
        assert b"cannot be read" in hook.recv(1000)
