"""Draws each benchmark's figures as bar charts."""

from matplotlib.figure import Figure

from tests.support import ROOT

FOLDER = ROOT / "docs" / "plots"
OURS, OTHERS = "#4c56c0", "#a9adb8"
PEERS = ("Chroma", "LangGraph", "SQLite", "empty RPC", "fsync", "import ")


def across(figures, name):
    """One figure from each of the groups that have it."""
    return {
        group: each[name]
        for group, each in figures.items()
        if isinstance(each, dict) and name in each
    }


def quality(figures):
    signals = figures["model"].get("signals")
    return signals and {
        "Conversations, recall@10": across(figures, "conversations, recall@10"),
        "Notes, recall@5": across(figures, "notes, recall@5"),
        "Recall@10 lost without each signal": dict(sorted(signals.items(), key=lambda s: -s[1])),
    }


PANELS = {
    "quality": quality,
    "identifiers": lambda f: {"The right one of 100 comes first (more is better)": f},
    "search": lambda f: {f"{name.capitalize()}, ms (less is better)": by for name, by in f.items()},
    "writes": lambda f: {
        "8 writers, acknowledged/s": f["acknowledged/s"],
        "8 writers, indexed/s": f["indexed/s"],
        "32 writers, worst ms (less is better)": f["worst ms"],
    },
    "calls": lambda f: {"One call, median ms": f},
    "graph": lambda f: {"100,000 entities and 500,000 relations, median ms": f},
    "lessons": lambda f: {"Among 100,000, median ms": f},
    "cliff": lambda f: {"Episodes to the best path (less is better)": f},
    "planner": lambda f: {"Clients' p99, ms": f["p99 ms"]},
    "transfer": lambda f: {name: across(f, name) for name in ("records/s", "client MB")},
    "hooks": lambda f: {"One process, median ms": f["ms"]},
    "sharing": lambda f: {"Memories/s": f["memories/s"], "A write, median ms": f["write ms"]},
    "agreement": lambda f: {"Top ten the same as scoring everything": f},
    "sizes": lambda f: {
        name: across(f, name) for name in ("recall ms", "private MB", "first recall after s")
    },
    "namespaces": lambda f: {
        f"Recall, {name}": across(f, name) for name in ("median ms", "p99 ms")
    },
    "cycle": lambda f: {
        "A cycle, s": across(f, "cycle s"),
        "Clients' p99 at 100,000, ms": {
            f"{call}, {state}": f["100,000"][f"p99 ms, {state}"][call]
            for call in ("recall", "put", "get")
            for state in ("normal", "asleep")
        },
    },
    "year": lambda f: (
        f and {f"After a year, {name}": across(f, name) for name in ("recall@10", "memories")}
    ),
}


def draw(part, figures):
    if not (panels := part in PANELS and PANELS[part](figures)):
        return
    rows = max(map(len, panels.values()))
    figure = Figure((max(3.8 * len(panels), 6), 0.8 + 0.3 * rows), layout="constrained")
    (row,) = figure.subplots(1, len(panels), squeeze=False)
    for axes, (title, values) in zip(row, panels.items(), strict=True):
        colours = [OTHERS if name.startswith(PEERS) else OURS for name in values]
        bars = axes.barh(list(values), list(values.values()), color=colours, height=0.7)
        labels = [f"{v:,.0f}" if v >= 100 else f"{round(v, 3):.3g}" for v in values.values()]
        axes.bar_label(bars, labels, padding=3, fontsize=9)
        axes.set_title(title, fontsize=10, loc="left")
        axes.set_ylim(rows - 0.5, -0.5)
        axes.set_xlim(right=1.25 * max(values.values()))
        axes.set_xticks([])
        axes.tick_params(length=0, labelsize=9)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    FOLDER.mkdir(exist_ok=True)
    figure.savefig(FOLDER / f"{part}.png", dpi=100, metadata={"Software": None})
