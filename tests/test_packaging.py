import zipfile

from .support import ROOT, run


def test_the_wheel_has_what_the_commands_read(tmp_path):
    built = run("python", "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    assert built.returncode == 0, built.stderr
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    schemas = {str(sql.relative_to(ROOT / "daemon")) for sql in (ROOT / "daemon").rglob("*.sql")}
    units = {f"hypnoctl/units/{unit.name}" for unit in (ROOT / "systemd").iterdir()}
    assert schemas | units | {"hypnod/py.typed", "hypnod/v1/memory_pb2.pyi"} <= names
