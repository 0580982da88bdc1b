"""Runs benchmarks, prints their figures, and draws docs/plots/. See docs/performance.md."""

import argparse
import json
from pathlib import Path

from . import (
    chats,
    corpus,
    integrations,
    knowledge,
    languages,
    learning,
    page,
    plots,
    quality,
    scale,
    sharing,
    sleep,
    speed,
    transfer,
)

PARTS = {
    "quality": quality.measure,
    "locomo": chats.conversations,
    "lives": chats.lives,
    "beam": chats.beam,
    "memora": chats.memora,
    "languages": languages.measure,
    "identifiers": quality.identifiers,
    "search": speed.search,
    "context": speed.context,
    "memory-peers": speed.memory_peers,
    "writes": speed.writes,
    "calls": speed.calls,
    "agreement": scale.agreement,
    "sizes": scale.sizes,
    "namespaces": scale.namespaces,
    "cycle": sleep.cycle,
    "cycle-of-messages": sleep.messages,
    "dry-run": sleep.dry_run,
    "year": sleep.year,
    "graph": knowledge.graph,
    "lessons": knowledge.lessons,
    "cliff": learning.cliff_walking,
    "planner": learning.hopeless_search,
    "hooks": integrations.hooks,
    "mcp": integrations.mcp,
    "tool-calls": integrations.tool_calls,
    "page": page.measure,
    "dashboard": page.dashboard,
    "sharing": sharing.measure,
    "transfer": transfer.measure,
}


def show(figures, indent=2):
    for name, value in figures.items():
        if isinstance(value, dict):
            print(f"{'':{indent}}{name}")
            show(value, indent + 2)
        else:
            print(f"{'':{indent}}{name:{46 - indent}} {round(value, 3):>10,}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {' '.join(PARTS)}")
    parser.add_argument("--locomo", type=Path, help="conversations in LoCoMo's format")
    for name in ("lives", "beam", "memora"):
        parser.add_argument(f"--{name}", type=Path, help="a folder of chats for that part")
    parser.add_argument("--model", type=json.loads, help="for recall: the [model] table, as JSON")
    parser.add_argument("--no-peers", action="store_true", help="ask the chats of hypnod alone")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {' '.join(unknown)}")
    if not options.locomo:
        print("No --locomo file was given, so nothing is measured on conversations.")

    corpus.CACHE.mkdir(parents=True, exist_ok=True)
    for part in options.parts or PARTS:
        print(f"\n{part}", flush=True)
        figures = PARTS[part](options)
        show(figures)
        (corpus.CACHE / f"{part}.json").write_text(json.dumps(figures, indent=1))
        if not options.model:
            plots.draw(part, figures)


main()
