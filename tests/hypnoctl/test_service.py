import os
import plistlib
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from functools import partial

import pytest
from click.testing import CliRunner

from hypnoctl import managers
from hypnoctl.main import main
from tests.support import BIN, run

UNIT = ".config/systemd/user/hypnod.service"
PLIST = "Library/LaunchAgents/dev.hypnod.daemon.plist"
# `service` reads its variables when it runs, not when it is imported.
FORKED = partial(run, forked=True)

# Stands in for systemctl and launchctl. Like launchd, it returns before the daemon is up.
MANAGER = """#!/bin/sh
cd "$HOME"
case "$*" in *show*|print*) kill -0 "$(cat pid)" && echo "MainPID=1 pid = 1"; exit 0;; esac
echo "$@" >> calls
[ "$FAIL" = 0 ] || exit "$FAIL"
case "$*" in
bootstrap*) [ "$(grep -c bootstrap calls)" -gt "$BUSY_TRIES" ] || exit 5;;
*restart*|kickstart*) ;;
*) exit 0;;
esac
mkdir -p Library/Logs
(sh -c 'echo $$ > pid; sleep 0.2; exec "$0"' "$DAEMON"; rm pid) >> Library/Logs/hypnod.log 2>&1 &
"""


@pytest.fixture
def home(start):
    daemon = start()
    daemon.stop()
    return daemon.home


@pytest.fixture
def service(tmp_path):
    """Runs `hypnoctl service` for a user of the test's own."""
    for name, script in (
        ("systemctl", MANAGER),
        ("launchctl", MANAGER),
        ("journalctl", "#!/bin/sh"),
    ):
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)

    def call(*arguments, home="/srv/my 100% $home", runner=FORKED, **variables):
        env = {
            "HOME": tmp_path,
            "XDG_CONFIG_HOME": "",
            "XDG_STATE_HOME": "",
            "HYPNOD_HOME": home,
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
            "DAEMON": BIN / "hypnod",
            "FAIL": 0,
            "BUSY_TRIES": 0,
        }
        return runner("hypnoctl", "service", *arguments, env=env | variables, cwd=tmp_path)

    yield call
    with suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)


def test_the_unit_is_installed_started_and_removed(service, home, tmp_path):
    assert "and started" in service("install", "--manager", "systemd", home=home).stdout
    assert (home / "run/hypnod.sock").exists()
    assert run("hypnoctl", "--home", home, "status").returncode == 0
    assert service("uninstall", "--manager", "systemd").returncode == 0
    assert not [*tmp_path.rglob("hypnod.service"), *tmp_path.rglob("service.env")]
    assert (tmp_path / "calls").read_text().splitlines() == [
        "--user daemon-reload",
        "--user enable hypnod.service",
        "--user reset-failed hypnod.service",
        "--user restart hypnod.service",
        "--user disable --now hypnod.service",
    ]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_installed_unit(service, tmp_path):
    service("install", "--manager", "systemd", "--no-start")
    unit = tmp_path / UNIT

    def verify():
        return subprocess.run(
            ["systemd-analyze", "verify", "--user", "--recursive-errors=no", unit],
            env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)},
            capture_output=True,
            text=True,
        )

    result = verify()
    assert result.returncode == 0, result.stderr
    unit.write_text(unit.read_text().replace("WatchdogSec", "WatchdogSek"))
    assert verify().returncode != 0


def test_units_name_the_real_paths(service, tmp_path):
    for manager in ("systemd", "launchd"):
        service("install", "--manager", manager, "--no-start")
    unit, agent = (tmp_path / UNIT).read_text(), plistlib.loads((tmp_path / PLIST).read_bytes())
    assert f'ExecStart="{BIN}/hypnod" "--home" "/srv/my 100%% $$home"\n' in unit
    assert agent["ProgramArguments"] == [f"{BIN}/hypnod", "--home", "/srv/my 100% $home"]


def test_the_shells_settings_are_passed_on_and_no_other_user_can_read_them(service, tmp_path):
    passed = {
        "https_proxy": "http://ann:hunter2@127.0.0.1:3128",
        "NO_PROXY": "localhost",
        "HF_TOKEN": "hunter2",
        "HYPNOD_POSTGRES_URL": "postgresql://ann:hunter2@localhost/shop",
        "PGPASSWORD": "hunter2 \"'$x` 100% \\n\\",
    }
    for manager in ("systemd", "launchd"):
        service("install", "--manager", manager, "--no-start", **passed, HF_HOME="hf", OTHER="x")
    for file in filter(os.path.isfile, tmp_path.rglob("*")):
        assert b"hunter2" not in file.read_bytes() or file.stat().st_mode & 0o077 == 0

    file = re.search("EnvironmentFile=(.*)", (tmp_path / UNIT).read_text())[1]
    read = subprocess.check_output(["sh", "-ac", '. "$0"; env', file], env={}, text=True)
    for variables in (
        dict(line.split("=", 1) for line in read.splitlines()),
        plistlib.loads((tmp_path / PLIST).read_bytes())["EnvironmentVariables"],
    ):
        assert variables.items() >= (passed | {"HF_HOME": str(tmp_path / "hf")}).items()
        assert "OTHER" not in variables


def test_bootstrap_is_tried_until_the_old_agent_is_gone(service, home, tmp_path):
    service("install", "--manager", "launchd", "--no-start")
    result = service("install", "--manager", "launchd", home=home, BUSY_TRIES=3)
    assert "and started" in result.stdout, result.stderr
    assert re.findall(r"(?m)^\w+", (tmp_path / "calls").read_text()) == ["bootout"] + 4 * [
        "bootstrap"
    ]


@pytest.mark.parametrize("manager", ["systemd", "launchd"])
def test_a_restart_waits_for_the_units_home_and_not_the_shells(service, home, tmp_path, manager):
    service("install", "--manager", manager, "--no-start", home=home)
    (daemon := tmp_path / "daemon").write_text(f'#!/bin/sh\nexec {BIN}/hypnod --home "{home}"')
    daemon.chmod(0o755)
    result = service("restart", "--manager", manager, home=tmp_path / "other", DAEMON=daemon)
    assert result.stdout == "Restarted.\n", result.stderr


def test_a_daemon_that_someone_else_started_does_not_count_as_the_service(
    service, start, monkeypatch
):
    def in_process(program, *arguments, env, cwd):
        return CliRunner().invoke(main, arguments, env={k: str(v) for k, v in env.items()})

    monkeypatch.setattr(managers, "_GRACE_SECONDS", 1)
    result = service("install", "--manager", "launchd", home=start().home, runner=in_process)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Another hypnod" in result.stderr


@pytest.mark.parametrize(
    ("file", "content"),
    [("config.toml", "[modle]\nname = 1"), ("config.toml", "= ="), ("hypnod.db", "junk" * 999)],
    ids=["unknown", "malformed", "damaged"],
)
def test_what_no_restart_mends_is_not_restarted(service, home, tmp_path, file, content):
    for manager in ("systemd", "launchd"):
        service("install", "--manager", manager, "--no-start")
    (home / file).write_text(content)
    unit, agent = (tmp_path / UNIT).read_text(), plistlib.loads((tmp_path / PLIST).read_bytes())
    for env, status in (
        (dict(re.findall(r"Environment=(\w+)=(.*)", unit)), re.search(r"ExitStatus=(.*)", unit)[1]),
        (agent["EnvironmentVariables"], 0),
        ({}, 1),
    ):
        result = run("hypnod", "--home", home, env=env)
        assert (result.returncode, file in result.stderr) == (int(status), True)


def test_a_manager_that_fails_is_reported(service):
    for command in ("install", "restart"):
        result = service(command, "--manager", "systemd", FAIL=1)
        assert result.returncode == 1
        assert "run `hypnod` itself" in result.stderr
