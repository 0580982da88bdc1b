"""The `sessions` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client, confirm_on_terminal
from hypnoctl.terminal import one_line
from hypnod._api.session_records import Message, Work

session_id = click.argument("id", type=ids.SESSION)


def work_lines(work: Work | None) -> dict[str, Any]:
    """Return the fields of a session's or a branch's work, formatted for `output.details`."""
    if work is None:
        return {}
    return output.fields_of(work) | {
        "decisions": "\n".join(
            one_line(f"{each.text}  {each.reasoning}") for each in work.decisions
        ),
        "errors": "\n".join(
            one_line(f"{each.error}  {each.fix and 'Fix: '}{each.fix}") for each in work.errors
        ),
    }


def _speaker(message: Message) -> str:
    is_named = message.author not in ("", message.role)
    return f"{message.author} ({message.role})" if is_named else message.role


@click.group(cls=Group)
def sessions() -> None:
    """Record stretches of work, and read them back."""


@sessions.command()
@click.argument("id", required=False)
@click.option("--branch")
@click.option("--model", help="The model's id.")
@click.option("--provider")
@click.option("--parent", help="The session that started this one.")
@click.option("--domain", help="Such as backend.")
@click.option("--nature", help="Such as bugfix.")
@click.option("--complexity", help="Such as moderate.")
def start(**details: Any) -> None:
    """Start a session, or resume ID, and print its id."""
    session = client().sessions.start(**details)
    output.result(
        {"id": session.id, "resumed": session.resumed, "context": session.context}, session.id
    )
    output.warn(session.context)


@sessions.command()
@session_id
@click.option("--decision", "decisions", multiple=True)
@click.option("--error", "errors", multiple=True, nargs=2, metavar="ERROR FIX")
@click.option("--file", "files", multiple=True)
@click.option("--completed", multiple=True, help="A task.")
@click.option("--pending", multiple=True, help="A task. These replace the earlier ones.")
@click.option("--tool", "tools", multiple=True)
@click.option("--skill", "skills", multiple=True)
@click.option("--agent", "agents", multiple=True)
@click.option("--input-tokens", type=int)
@click.option("--output-tokens", type=int)
def update(id: str, pending: tuple[str, ...], **details: Any) -> None:
    """Add to a session. Each option but the counts may be repeated."""
    details["decisions"] = list(details["decisions"])
    client().sessions.open(id).update(pending=pending or None, **details)
    output.result({"id": id}, "Recorded.")


@sessions.command()
@session_id
@click.option("--tests-passing/--tests-failing", default=None)
@click.option("--compliance", type=float, help="0 to 100.")
@click.option("--reverts", type=int)
@click.option("--reworks", type=int)
@click.option("--feedback", type=click.Choice(["positive", "neutral", "negative"]))
def end(id: str, **outcome: Any) -> None:
    """End a session, with how it went."""
    output.result(client().sessions.open(id).end(**outcome), f"Ended {id}")


@sessions.command()
@session_id
def get(id: str) -> None:
    """Show a session."""
    session = output.found(client().sessions.get(id), f"session {id!r}")
    lines = output.fields_of(session) | work_lines(session.work) | {"work": None}
    for name in ("outcome", "fingerprint"):
        lines[name] = lines[name] and output.fields_of(lines[name])
    output.details(session, lines)


@sessions.command("list")
@click.option("--status", type=click.Choice(["active", "completed", "abandoned"]))
@click.option("--branch")
@click.option("--model")
@arguments.limit
def list_sessions(limit: int, **filters: Any) -> None:
    """List sessions, last started first."""
    output.table(
        output.first(client().sessions.list(**filters), limit),
        [
            "id",
            ("when", "started_at"),
            "status",
            "branch",
            "model",
            ("compliance", lambda each: each.outcome and each.outcome.compliance),
            output.brief("title", 60),
        ],
        empty="No sessions.",
    )


@sessions.command()
@click.argument("id", type=ids.CONVERSATION)
@click.option("--last", type=click.IntRange(min=1), help="Only the last so many.")
def messages(id: str, last: int | None) -> None:
    """List a session's messages in order."""
    output.table(
        client().sessions.open(id).messages(last),
        ["id", ("when", "at"), ("speaker", _speaker), output.brief("text")],
        empty="No messages.",
    )


@sessions.command()
@click.argument("id", type=ids.SESSION_TO_DELETE)
@arguments.yes
def delete(id: str, yes: bool) -> None:
    """Erase a session, with its messages and observations."""
    confirm_on_terminal(f"Delete the session {id} and its messages for good?", yes=yes)
    output.deleted(client().sessions.delete(id), f"session {id!r}")
