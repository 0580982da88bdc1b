"""review, and the `proposals` group."""

from __future__ import annotations

from textwrap import indent

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Command, Group, client, option
from hypnoctl.terminal import one_line, safe
from hypnod import Conflict, FailedPrecondition, Proposal

kind = click.option("--kind", help="Only of this kind, such as duplicate or conflict.")


def _describe(proposal: Proposal) -> str:
    draft = proposal.draft
    return "\n".join(
        [
            f"{proposal.kind} {proposal.id}, {proposal.status}, {proposal.confidence:.0%} sure",
            proposal.summary,
            *(f"  {n}. {one_line(each.text, 2000)}" for n, each in enumerate(proposal.evidence, 1)),
            f"If approved: {proposal.action}",
            *([f"Its draft, {draft.path}:", indent(draft.text.rstrip(), "  ")] if draft else []),
            *(
                f"{output.shown(each.at)} {each.verdict} by {each.agent}"
                for each in proposal.decisions
            ),
        ]
    )


@click.command(cls=Command)
@kind
def review(kind: str | None) -> None:
    """Walk through the pending proposals, most confident first. With --json, only list them."""
    h = client()
    pending = list(h.proposals.list(kind=kind))
    if option("json") or not pending:
        output.result(pending, "Nothing to review.")
        return
    for number, proposal in enumerate(pending, 1):
        click.echo(f"\n[{number}/{len(pending)}] {safe(_describe(proposal))}")
        choices = click.Choice("arsq", case_sensitive=False)
        answer = click.prompt(
            "(a)pprove, (r)eject, (s)kip, (q)uit", "s", type=choices, show_choices=False
        )
        if answer == "q":
            return
        try:
            if answer != "s":
                decide = h.proposals.approve if answer == "a" else h.proposals.reject
                click.echo(f"{decide(proposal.id).status.capitalize()}.")
        except (Conflict, FailedPrecondition) as error:
            output.warn(str(error))  # An earlier answer may have settled this one too.


@click.group(cls=Group)
def proposals() -> None:
    """List and decide on what the daemon has inferred."""


@proposals.command("list")
@click.option(
    "--status",
    default="pending",
    show_default=True,
    help="Or approved, rejected, reverted, withdrawn.",
)
@kind
@arguments.limit
def list_proposals(status: str, kind: str | None, limit: int) -> None:
    """List proposals, most confident first."""
    output.table(
        output.first(client().proposals.list(status=status, kind=kind), limit),
        [
            "id",
            "kind",
            "confidence",
            output.brief("summary", 120),
            ("evidence", lambda p: " | ".join(one_line(each.text, 60) for each in p.evidence[:3])),
        ],
        empty=f"No {status} proposals.",
    )


@proposals.command()
@click.argument("id", type=ids.PROPOSAL)
def get(id: str) -> None:
    """Show a proposal, its evidence and the decisions on it."""
    proposal = output.found(client().proposals.get(id), f"proposal {id!r}")
    output.result(proposal, _describe(proposal))


@proposals.command()
@click.argument("id", type=ids.PROPOSAL)
@click.option("--overwrite", is_flag=True, help="Write its draft over a file that is there.")
def approve(id: str, overwrite: bool) -> None:
    """Apply a proposal's action, and write its draft into the project."""
    approved = client().proposals.approve(id, overwrite=overwrite)
    output.result(
        approved, f"Approved {id}" + (f"\n{approved.draft.target()}" if approved.draft else "")
    )


@proposals.command()
@click.argument("id", type=ids.PROPOSAL)
def reject(id: str) -> None:
    """Keep a proposal from coming back."""
    output.result(client().proposals.reject(id), f"Rejected {id}")


@proposals.command()
@click.argument("id", type=ids.PROPOSAL)
def revert(id: str) -> None:
    """Undo a proposal that was approved."""
    output.result(client().proposals.revert(id), f"Reverted {id}")
