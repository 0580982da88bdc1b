"""export and import."""

from __future__ import annotations

import io
import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

import hypnod
from hypnoctl import output, progress
from hypnoctl.cli import Command, client, confirm_on_terminal, option
from hypnoctl.importers import formats, loading, native, qq
from hypnoctl.importers.loading import Account
from hypnoctl.importers.target import Target
from hypnoctl.importers.text_files import Unreadable
from hypnoctl.importers.transcripts import claude_notes, sources
from hypnoctl.importers.transcripts.filing import Filing, Share
from hypnoctl.terminal import one_line
from hypnod._runtime.project import find_project_file

_PATIENCE_SECONDS = 300
_PROBLEMS_SHOWN = 20


def _named_namespace() -> str | None:
    return option("namespace") or os.environ.get("HYPNOD_NAMESPACE")


def _is_namespace_chosen() -> bool:
    return bool(_named_namespace() or find_project_file(Path.cwd()))


@click.command(cls=Command)
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--all", "everything", is_flag=True, help="Every namespace, whichever is chosen.")
def export(file: Path, everything: bool) -> None:
    """Write the chosen namespace to FILE as JSON Lines, or every one if none is chosen."""
    h = client(_PATIENCE_SECONDS)
    names = list(h.namespaces.list())
    if _is_namespace_chosen() and not everything:
        if h.namespace not in names:
            raise click.ClickException(f"There is no namespace {h.namespace!r}.")
        names = [h.namespace]
    is_in_home = str(file) != "-" and file.resolve().parent == h.paths.home.resolve()
    if is_in_home and file.suffix != ".jsonl":
        raise click.ClickException("In the daemon's home, an export's name must end in .jsonl.")
    count = 0
    with output.private_file(file) as out, progress.bar("Exporting") as show:
        write = output.json_writer(out)
        write(native.header(names))
        for number, name in enumerate(names):
            write(native.start_of(name))
            done = total = 0
            for page in h.scoped(name).transfer.export():
                write(page.lines)
                done, total = done + page.count, total or page.total
                show((number + min(done / (total or 1), 1)) / len(names))
            count += done
        write(native.footer(count))
    if str(file) != "-":
        where = repr(names[0]) if len(names) == 1 else f"{len(names):,} namespaces"
        result = {"path": str(file), "namespaces": names, "records": count}
        output.result(result, f"Exported {count:,} records of {where} to {file}")


def _known_encoding(context: click.Context, parameter: click.Parameter, name: str | None) -> Any:
    try:
        return name and io.TextIOWrapper(io.BytesIO(), name).encoding
    except (LookupError, ValueError):
        raise click.BadParameter(f"{name!r} is not an encoding such as utf-8 or cp1252.") from None


@click.command("import", cls=Command)
@click.argument("path", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("--agents", is_flag=True, help="Take the coding agents' past sessions, by project.")
@click.option("--yes", is_flag=True, help="With --agents, do not ask first.")
@click.option("--dry-run", is_flag=True, help="Give the account, and write nothing.")
@click.option(
    "--include-expired", is_flag=True, help="Take expired rows too, without their expiry."
)
@click.option("--day-first", "date_order", flag_value="dmy", help="01/02/03 is 1 February 2003.")
@click.option("--month-first", "date_order", flag_value="mdy", help="It is 2 January 2003.")
@click.option("--year-first", "date_order", flag_value="ymd", help="It is 3 February 2001.")
@click.option(
    "--encoding", callback=_known_encoding, help="Such as cp1250. Otherwise it is detected."
)
@click.option(
    "--strict/--lenient", default=True, help="Exit 1 if any row is bad, or only if all are."
)
def import_(
    path: Path | None,
    agents: bool,
    yes: bool,
    dry_run: bool,
    strict: bool,
    encoding: str | None,
    **reading: Any,
) -> None:
    """Import a file, or the files in a folder: an export of hypnod's, or another tool's memory.

    That may be a coding agent's transcript, or ChatGPT's or Claude's conversations.json.
    The source is never changed. Running it again adds only what is missing or was edited.
    """
    if agents == bool(path):
        raise click.UsageError("Give either a PATH or --agents.")
    if not path:
        _finish(_import_agents(dry_run=dry_run, yes=yes), strict=strict)
        return
    if not path.is_dir() and not path.is_file():
        raise click.ClickException(f"{path} is a pipe or a device. Save it to a file first.")
    h = client(_PATIENCE_SECONDS)
    now = round(h.status().now.timestamp() * 10**6)
    target = Target(
        h.namespace,
        _is_namespace_chosen(),
        now,
        partial(_holders_of, h),
        **reading,
    )
    with ExitStack() as stack:
        filing = Filing(h, stack, chosen=_named_namespace(), fallback=h.namespace, dry_run=dry_run)
        found = {
            file: _import(h, file, target, filing, encoding, dry_run=dry_run)
            for file in formats.files_under(path)
        }
    accounts = [account for account in found.values() if account]
    if not accounts:
        what = f"No file in {path} is" if path.is_dir() else f"{path} is not"
        what = (
            f"{path} is empty, so it is not" if path.is_file() and not path.stat().st_size else what
        )
        raise click.ClickException(
            f"{what} in a format that hypnod knows. Those are: {formats.KNOWN}."
        )
    unknown, drift = [str(file) for file in found if not found[file]], qq.differences(target)
    if option("json"):
        output.print_json(
            {
                "sources": accounts,
                "unknown_files": unknown,
                "differences": drift,
                "dry_run": dry_run,
            }
        )
    else:
        _show(accounts, unknown, drift, dry_run=dry_run)
    for account in accounts:
        if not encoding and not (account.encoding or "utf").startswith("utf"):
            output.warn(
                f"{account.path} was read as {account.encoding}. --encoding overrules that."
            )
    _finish(accounts, strict=strict)


def _finish(accounts: list[Account], *, strict: bool) -> None:
    for account in accounts:
        _warn_about(account)
    if any(account.has_failed or (strict and account.bad_rows) for account in accounts):
        sys.exit(1)


def _import_agents(*, dry_run: bool, yes: bool) -> list[Account]:
    h = client(_PATIENCE_SECONDS)
    if not dry_run and not yes and sys.stdin.isatty():
        shares, _ = _file_by_project(h, dry_run=True)
        if any(each.messages or each.notes for each in shares):
            if not option("json"):
                _show_shares(shares)
            confirm_on_terminal(f"Import {_total(shares)}?", yes=False)
    shares, accounts = _file_by_project(h, dry_run=dry_run)
    if option("json"):
        output.print_json({"projects": shares, "sources": accounts, "dry_run": dry_run})
        return accounts
    _show_shares(shares)
    if shares:
        click.echo(f"\n{'Would import' if dry_run else 'Imported'} {_total(shares)}.")
    return accounts


def _file_by_project(h: hypnod.Client, *, dry_run: bool) -> tuple[list[Share], list[Account]]:
    files = sources.of_agents()
    accounts: list[Account] = []
    with ExitStack() as stack:
        filing = Filing(h, stack, chosen=_named_namespace(), fallback=None, dry_run=dry_run)
        show = stack.enter_context(progress.bar("Reading" if dry_run else "Importing"))

        def advance(share: float) -> None:
            show((len(accounts) + share) / len(files))

        for file in files:
            advance(0)
            accounts.append(filing.add_file(file, None, advance))
        accounts += map(filing.add_note, claude_notes.find())
    return [share for _, share in sorted(filing.shares.items())], accounts


def _show_shares(shares: list[Share]) -> None:
    def folders(share: Share) -> str:
        first, *others = sorted(share.folders, key=len) or [""]
        return f"{first} and {len(others):,} more" if others else first

    output.table(
        shares,
        [
            "namespace",
            ("folder", folders),
            "agent",
            "sessions",
            "messages",
            "notes",
            ("already there", "already_there"),
        ],
        empty="Found no past sessions of Claude Code, Codex, Gemini CLI or OpenCode.",
    )


def _total(shares: list[Share]) -> str:
    messages, sessions, notes = (
        sum(getattr(each, name) for each in shares) for name in ("messages", "sessions", "notes")
    )
    return f"{messages:,} message(s) of {sessions:,} session(s), and {notes:,} note(s)"


def _holders_of(h: hypnod.Client, lines: list[bytes]) -> set[str]:
    names = h.namespaces.list() if lines else ()
    return {n for n in names if h.scoped(n).transfer.import_records(lines, dry_run=True).present}


def _import(
    h: hypnod.Client,
    file: Path,
    target: Target,
    filing: Filing,
    encoding: str | None,
    *,
    dry_run: bool,
) -> Account | None:
    account = Account(str(file), "unknown")
    with ExitStack() as stack:
        try:
            if transcripts := sources.identify(file, encoding):
                show = stack.enter_context(progress.bar(f"Importing {file.name}"))
                return filing.add_file(transcripts, encoding, show)
            if not (source := formats.identify(file, stack, encoding)):
                return None
            account.format, share = source.format, source.progress
            account.encoding = source.encoding
            show = stack.enter_context(progress.bar(f"Importing {file.name}"))
            loading.load(
                h,
                source.read(target),
                account,
                dry_run=dry_run,
                on_progress=lambda n: show(share(n)),
            )
        except Unreadable as error:
            account.error = str(error)
        except OSError as error:
            account.error = f"Cannot read it: {error.strerror}."
    return account


def _show(
    accounts: list[Account], unknown: list[str], drift: list[dict[str, Any]], *, dry_run: bool
) -> None:
    for account in (each for each in accounts if each.tables):
        into = ", ".join(account.namespaces[:5]) + (" and more" if account.namespaces[5:] else "")
        output.result(None, f"{account.path} ({account.format}) into {into}")
        output.table(
            [each for each in account.tables.items() if each[1].read],
            [
                ("table", lambda each: each[0]),
                ("read", lambda each: f"{each[1].read:,}"),
                ("imported", lambda each: f"{each[1].imported:,}"),
                ("skipped", lambda each: [f"{n:,}: {why}" for why, n in each[1].reasons.items()]),
            ],
            empty="It has no rows.",
        )
        click.echo()
    for each in drift:
        examples = "".join(f"\n  {one_line(text, 100)}" for text in each["notes"][:5])
        output.result(None, f"{each['count']:,} note(s) were only in {each['only_in']}:{examples}")
    if unknown:
        output.warn(
            f"Left out {len(unknown):,} file(s) of no known format: {', '.join(unknown[:10])}"
        )
    tables = [table for account in accounts for table in account.tables.values()]
    imported, read = sum(each.imported for each in tables), sum(each.read for each in tables)
    click.echo(f"{'Would import' if dry_run else 'Imported'} {imported:,} of {read:,} rows.")
    if any("expired" in table.reasons for table in tables):
        click.echo("Pass --include-expired to take the expired ones too.")


def _warn_about(account: Account) -> None:
    for remarks in (account.problems, account.adjusted):
        for each in remarks[:_PROBLEMS_SHOWN]:
            output.warn(f"{account.path}, {each.table}, {each.place}: {each.reason}")
        if len(remarks) > _PROBLEMS_SHOWN:
            output.warn(f"{account.path} has more such rows. Pass --json to list them.")
    if account.error:
        output.warn(f"Error: {account.path}: {account.error}")
