"""Sends each transcript to its project's namespace, and keeps the account."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import hypnod
from hypnoctl.importers import loading
from hypnoctl.importers.loading import ALREADY_THERE, Account, Remark
from hypnoctl.importers.target import Item, Target
from hypnoctl.importers.text_files import Unreadable
from hypnoctl.importers.transcripts import claude_code, claude_notes
from hypnoctl.importers.transcripts.sources import TranscriptFile
from hypnoctl.importers.transcripts.transcript import Reading, Transcript
from hypnod._contract import limits
from hypnod._contract.namespaces import DEFAULT_NAMESPACE
from hypnod._contract.text import one_line
from hypnod._runtime.naming import namespace_for
from hypnod._runtime.project import Project

# A character may take four bytes.
_TEXT, _TITLE = limits.TEXT_BYTES // 4, limits.REMARK_BYTES // 4
# Few enough that a hook's write does not wait long behind a batch.
_BATCH_TURNS, _BATCH_CHARACTERS = 100, limits.MIB
_PATIENCE_SECONDS = 300


@dataclass
class Share:
    """What one agent's files add to one namespace."""

    namespace: str
    agent: str
    folders: list[str] = field(default_factory=list)
    sessions: int = 0
    messages: int = 0
    notes: int = 0
    already_there: int = 0


class Filing:
    """One pass over transcripts and notes.

    Args:
        chosen: The namespace for everything, if the user has named one.
        fallback: The one for what belongs to no project on this machine. If it is None, each
            project that is gone gets one of its own, so that they do not mix.
    """

    def __init__(
        self,
        h: hypnod.Client,
        stack: ExitStack,
        *,
        chosen: str | None,
        fallback: str | None,
        dry_run: bool,
    ) -> None:
        self.shares: dict[tuple[str, str], Share] = {}
        self._h, self._chosen, self._fallback, self._dry_run = h, chosen, fallback, dry_run
        self._project_of = cache(_project_of)
        self._namespaces = cache(lambda: list(h.namespaces.list()))
        self._client_for = cache(
            lambda agent: stack.enter_context(
                hypnod.Client(
                    h.namespace, agent=agent, home=h.paths.home, timeout=_PATIENCE_SECONDS
                )
            )
        )

    def add_file(
        self, file: TranscriptFile, encoding: str | None, progress: Callable[[float], None]
    ) -> Account:
        with _accounting(file.path, file.agent) as account:
            reading = Reading(file.path, encoding, account.enter, progress)
            modified = datetime.fromtimestamp(file.path.stat().st_mtime, UTC)
            for transcript in file.read(reading):
                try:
                    self._add(transcript, list(transcript.turns(modified)), account)
                except hypnod.InvalidArgument as error:
                    place = f"session {one_line(transcript.session, 80)}".strip()
                    reading.bad("sessions", place, str(error))
        return account

    def add_note(self, note: Path) -> Account:
        with _accounting(note, claude_code.NAME) as account:
            folder = claude_notes.folder_of(note)
            namespace = self._namespace(claude_code.NAME, folder, "")
            loading.load(
                self._client_for(claude_code.NAME).scoped(namespace),
                claude_notes.read(note, Target(namespace, True, 0, lambda lines: set())),
                account,
                dry_run=self._dry_run,
                on_progress=lambda rows: None,
            )
            if counts := account.tables.get("notes"):
                share = self._share(namespace, claude_code.NAME, folder)
                share.notes += counts.imported
                share.already_there += counts.reasons.get(ALREADY_THERE, 0)
        return account

    def _add(self, transcript: Transcript, turns: list[dict[str, Any]], account: Account) -> None:
        if not turns:
            return
        agent, session = account.format, transcript.session
        namespace = self._namespace(agent, transcript.folder, transcript.parent or session)
        h, added = self._client_for(agent).scoped(namespace), 0
        for turn in (turn for turn in turns if len(turn["text"]) > _TEXT):
            turn["text"] = turn["text"][:_TEXT]
            how = f"It was cut to its first {_TEXT:,} characters."
            account.adjusted.append(Remark("messages", f"session {session}", how))
        for batch in _batches(turns):
            added += h.transcripts.add(
                session,
                batch,
                parent=transcript.parent,
                branch=transcript.branch,
                model=transcript.model,
                title=one_line(transcript.title, _TITLE),
                dry_run=self._dry_run,
            )
        account.enter(Item("messages", session, [], rows=added))
        account.enter(Item("messages", session, [], ALREADY_THERE, rows=len(turns) - added))
        if namespace not in account.namespaces:
            account.namespaces.append(namespace)
        share = self._share(namespace, agent, transcript.folder)
        share.sessions += bool(added)
        share.messages += added
        share.already_there += len(turns) - added

    def _share(self, namespace: str, agent: str, folder: str) -> Share:
        share = self.shares.setdefault((namespace, agent), Share(namespace, agent))
        if folder and folder not in share.folders:
            share.folders.append(folder)
        return share

    def _namespace(self, agent: str, folder: str, session: str) -> str:
        if namespace := self._chosen or self._project_of(folder):
            return namespace
        if folder and session:
            # Hooks, or an earlier import, may have filed it while its folder was still there.
            for name in self._namespaces():
                if self._h.scoped(name).sessions.get(session):
                    return name
        return self._fallback or (namespace_for(Path(folder)) if _is_a_path(folder) else agent)


def _is_a_path(folder: str) -> bool:
    return folder.isprintable() and Path(folder).is_absolute()


def _project_of(folder: str) -> str:
    """Return the namespace that a hook in `folder` would use, or '' if there is no telling."""
    if not _is_a_path(folder):
        return ""
    namespace = Project.of_agent(Path(folder), remember=False).namespace
    return namespace if namespace != DEFAULT_NAMESPACE or Path(folder).is_dir() else ""


@contextmanager
def _accounting(path: Path, agent: str) -> Iterator[Account]:
    account = Account(str(path), agent)
    try:
        yield account
    except (Unreadable, UnicodeError, hypnod.InvalidArgument) as error:
        account.error = str(error)
    except OSError as error:
        account.error = f"Cannot read it: {error.strerror}."


def _batches(turns: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    batch: list[dict[str, Any]] = []
    size = 0
    for turn in turns:
        if len(batch) == _BATCH_TURNS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(turn)
        size += len(turn["text"])
    yield batch
