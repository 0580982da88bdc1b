"""The `analytics` group."""

from __future__ import annotations

import click

from hypnoctl import output
from hypnoctl.cli import Group, client


@click.group(cls=Group)
def analytics() -> None:
    """Figures from completed sessions."""


@analytics.command()
@click.argument("models", nargs=-1)
@click.option("--domain")
def models(models: tuple[str, ...], domain: str | None) -> None:
    """Compare MODELS, or all, best first."""
    output.table(
        client().analytics.models(models, domain=domain),
        [
            "model",
            "score",
            "sessions",
            "compliance",
            ("tests pass", "pass_rate"),
            "reverts",
            ("tasks per 1,000 tokens", "efficiency"),
        ],
        empty="No session with a model has ended.",
    )


@analytics.command()
@click.argument("domain", required=False)
def recommend(domain: str | None) -> None:
    """Name the best model for DOMAIN."""
    best = output.found(
        client().analytics.recommend(domain), "session there with a model and an outcome"
    )
    output.result(best, f"{best.figures.model} ({best.confidence:.0%} sure)")


@analytics.command()
def health() -> None:
    """Show how the last sessions went, from 0 to 100."""
    found = client().analytics.health()
    output.details(found, output.fields_of(found) | {"advice": "\n".join(found.advice)})
