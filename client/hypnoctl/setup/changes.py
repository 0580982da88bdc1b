"""Collects changes to settings files, so that none is written unless all can be made."""

from __future__ import annotations

import codecs
import copy
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
import tomlkit

from hypnoctl.setup import jsonc
from hypnod._contract.decoding import decode
from hypnod._contract.files import replacing


class Changes:
    def __init__(self) -> None:
        self._texts: dict[Path, str] = {}
        # For each file, lines such as "+ hooks.Stop". Values are left out, as they may be secret.
        self.summary: dict[Path, list[str]] = {}

    def text(self, file: Path) -> str:
        """Return what a file will hold after the changes so far."""
        if file in self._texts:
            return self._texts[file]
        with _naming(file):
            return decode(file.read_bytes()) if file.exists() else ""

    def replace(self, file: Path, text: str, *summary: str) -> None:
        """Give a file this text. One that is left empty is deleted."""
        if text != self.text(file):
            self._texts[file] = text
            self.summary.setdefault(file, []).extend(summary)

    @contextmanager
    def editing(self, file: Path) -> Iterator[Any]:
        """Yield the settings in a JSON or TOML file, to be read or changed in place."""
        text = self.text(file)
        with _naming(file):
            if file.suffix == ".toml":
                document = tomlkit.parse(text)
                old = document.unwrap()
                yield document
                new, text = document.unwrap(), document.as_string()
                text = text.rstrip("\n") + "\n"
            else:
                old = jsonc.loads(text)
                yield (new := copy.deepcopy(old))
                text = jsonc.rewritten(text, new) if new != old else text
        if new != old:
            is_empty = text.strip() in ("", "{}") and not file.is_symlink()
            self.replace(file, "" if is_empty else text, *_differences(old, new))

    def keep_out_of_git(self, root: Path, file: Path) -> None:
        """Have git ignore a file that names this person's paths, or stop once it is gone."""
        if not (exclude := _git(root, "rev-parse", "--git-path", "info/exclude")):
            return
        name = file.relative_to(root).as_posix()
        entry, text = f"# hypnoctl setup\n/{name}\n", self.text(root / exclude)
        if not self.text(file):
            self.replace(root / exclude, text.replace(entry, ""), f"- /{name}")
        elif "hypnoctl" not in self.text(file):
            return
        elif _git(root, "ls-files", "--", name):
            raise click.ClickException(
                f"Git tracks {file}, and the entry would name your paths, so nothing was changed. "
                "Pass --user, or take that file out of git."
            )
        elif entry not in text and not _git(root, "check-ignore", "--", name):
            self.replace(root / exclude, f"{text.rstrip()}\n{entry}".lstrip(), f"+ /{name}")

    def write(self) -> None:
        for file, text in self._texts.items():
            if text or file.is_symlink():
                _write(file.resolve(), text)
            else:
                file.unlink(missing_ok=True)
                with suppress(OSError):  # It holds something else.
                    file.parent.rmdir()


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise click.ClickException(
            f"{file} does not have the form that its agent reads, so nothing was changed: {error}."
        ) from None


def _differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    for key in old | new:
        before, after = old.get(key, {}), new.get(key, {})
        if before == after:
            continue
        if key != "hypnod" and isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, f"{path}{key}.")
        else:
            yield f"{'+' if not before else '~' if after else '-'} {path}{key}"


def _write(file: Path, text: str) -> None:
    """Replace a file, and keep its mode, its line ends and its byte order mark."""
    old = file.read_bytes() if file.exists() else b""
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    with replacing(file) as aside:
        aside.touch(0o600)  # Agents keep keys in these files.
        if file.exists():
            shutil.copymode(file, aside)
        aside.write_text(text, encoding, "backslashreplace", "\r\n" if b"\r\n" in old else "\n")


def _git(root: Path, *arguments: str) -> str:
    """Return git's output, or '' if git fails or is absent."""
    if not shutil.which("git"):
        return ""
    done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
    return "" if done.returncode else done.stdout.strip()
