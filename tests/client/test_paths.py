from pathlib import Path

import pytest

import hypnod
from hypnod._contract.paths import Paths
from hypnod._runtime.project import Project


def test_the_namespace_comes_from_the_argument_the_environment_or_the_tree(tmp_path, monkeypatch):
    (tmp_path / "src" / "deep").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "src" / "deep")
    assert hypnod.Client().namespace == "default"
    (tmp_path / ".hypnod.toml").write_text('namespace = "shop"\nalso = ["me"]')
    assert Project.resolve() == Project("shop", ("me",))
    monkeypatch.setenv("HYPNOD_NAMESPACE", "from-env")
    assert (hypnod.Client().namespace, hypnod.Client("given").namespace) == ("from-env", "given")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_project_file_reads_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "p").write_bytes('# ours\r\nnamespace = "café"\r\n'.encode(encoding))
    assert Project.read(tmp_path / "p").namespace == "café"


@pytest.mark.parametrize(
    "text", ["", "namespace = 3", "namespce = 'a'", "namespace='a'\nalso='b'", "["]
)
def test_a_broken_project_file_is_never_taken_for_the_default(tmp_path, text):
    (tmp_path / ".hypnod.toml").write_text(text)
    with pytest.raises(hypnod.InvalidArgument, match=r"\.hypnod\.toml"):
        Project.read(tmp_path / ".hypnod.toml")


def test_the_home_and_socket(monkeypatch):
    monkeypatch.setenv("HYPNOD_HOME", "/a")
    assert Paths.resolve().socket == Path("/a/run/hypnod.sock")
    monkeypatch.setenv("HYPNOD_SOCKET", "/s")
    assert Paths.resolve() == Paths(Path("/a"), Path("/s"))
    assert Paths.resolve("/b").socket == Path("/b/run/hypnod.sock")
    monkeypatch.setenv("HYPNOD_HOME", "relative")
    with pytest.raises(hypnod.InvalidArgument, match="absolute"):
        Paths.resolve()
