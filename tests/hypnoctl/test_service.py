import os
import plistlib
import shutil
import subprocess

import pytest

from tests.support import BIN, run


@pytest.fixture
def service(tmp_path):
    """Runs `hypnoctl service` for a user whose systemctl and launchctl only write down calls."""
    for name in ("systemctl", "launchctl"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\nexit $FAIL\n')
        (tmp_path / name).chmod(0o755)

    def call(*arguments, fail=0):
        env = {
            "HOME": tmp_path,
            "XDG_CONFIG_HOME": "",
            "HYPNOD_HOME": "/srv/my 100% $home",
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
            "FAIL": fail,
        }
        return run("hypnoctl", "service", *arguments, env=env)

    return call


def test_the_unit_is_installed_started_and_removed(service, tmp_path):
    unit = tmp_path / ".config/systemd/user/hypnod.service"
    assert service("install", "--manager", "systemd").returncode == 0
    assert f'ExecStart="{BIN}/hypnod" "--home" "/srv/my 100%% $$home"\n' in unit.read_text()
    assert service("uninstall", "--manager", "systemd").returncode == 0
    assert not unit.exists()
    assert (tmp_path / "calls").read_text().splitlines() == [
        "--user daemon-reload",
        "--user enable hypnod.service",
        "--user restart hypnod.service",
        "--user disable --now hypnod.service",
    ]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_installed_unit(service, tmp_path):
    service("install", "--manager", "systemd", "--no-start")
    unit = tmp_path / ".config/systemd/user/hypnod.service"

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


def test_the_plist_parses(service, tmp_path):
    assert service("install", "--manager", "launchd").returncode == 0
    agent = plistlib.loads((tmp_path / "Library/LaunchAgents/dev.hypnod.daemon.plist").read_bytes())
    assert agent["ProgramArguments"] == [f"{BIN}/hypnod", "--home", "/srv/my 100% $home"]
    assert (tmp_path / "calls").read_text().startswith("bootstrap gui/")


def test_a_manager_that_fails_is_reported(service):
    for command in ("install", "restart"):
        result = service(command, fail=1)
        assert result.returncode == 1
        assert "run `hypnod` itself" in result.stderr
