import sysconfig
import tomllib
import zipfile

import pytest

import hypnod

from .support import ROOT, run


def build_wheel(project, folder):
    built = run("python", "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=project)
    assert built.returncode == 0, built.stderr
    return zipfile.ZipFile(next(folder.glob("*.whl")))


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return build_wheel(ROOT, tmp_path_factory.mktemp("full"))


@pytest.fixture(scope="module")
def client_only(tmp_path_factory):
    return build_wheel(ROOT / "client", tmp_path_factory.mktemp("client"))


def test_the_wheel_has_what_the_commands_read(full):
    names = set(full.namelist())
    schemas = {str(sql.relative_to(ROOT / "daemon")) for sql in (ROOT / "daemon").rglob("*.sql")}
    units = {f"hypnoctl/units/{unit.name}" for unit in (ROOT / "systemd").iterdir()}
    assert schemas | units | {"hypnod/py.typed", "hypnod/v1/memory_pb2.pyi"} <= names


def test_both_wheels_have_the_whole_client_and_share_no_file(full, client_only):
    package = {f"hypnod_client/{name}" for name in full.namelist() if name.startswith("hypnod/")}
    files = {name for name in client_only.namelist() if ".dist-info/" not in name}
    assert files == package | {"hypnod_client.pth"}
    assert not set(full.namelist()) & set(client_only.namelist())


def test_the_client_asks_for_the_same_versions_as_the_full_distribution():
    whole, part = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "client")
    )
    assert set(part["dependencies"]) < set(whole["dependencies"])
    assert part["optional-dependencies"].items() <= whole["optional-dependencies"].items()
    assert part["requires-python"] == whole["requires-python"]


PROGRAM = """
import site, sys

installed, home, dependencies = sys.argv[1:]
site.addsitedir(installed)
sys.path.append(dependencies)
import hypnod

assert hypnod.__file__.startswith(installed)
with hypnod.Client("n", home=home) as h:
    h.later.put("sent", id="d")
    print(h.data.get("d").text())
try:
    with hypnod.testing.Daemon():
        pass
except hypnod.FailedPrecondition as error:
    print(error.reason)
"""


def test_the_client_wheel_talks_to_a_daemon(client_only, tmp_path):
    client_only.extractall(tmp_path)
    with hypnod.testing.Daemon({"model": {"name": "none"}}) as daemon:
        # -I -S keeps this checkout off the path.
        ran = run(
            "python",
            "-I",
            "-S",
            "-c",
            PROGRAM,
            tmp_path,
            daemon.home,
            sysconfig.get_path("platlib"),
        )
    assert ran.stdout.split() == ["sent", "NO_DAEMON"], ran.stderr
