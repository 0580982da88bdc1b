// The Sleep screen: the last and next cycle, and what each changed.

import { action, toast } from "./actions.js";
import { listing, read, write } from "./api.js";
import { el } from "./dom.js";
import { capital, clip, count, minute, number } from "./format.js";
import { liveList, livePanel } from "./live.js";
import { getMemory } from "./memory.js";
import { changed, go, to } from "./route.js";
import { split } from "./split.js";
import { chip, empty, figures, heading, meta, prose, section } from "./widgets.js";

const CHANGES = 25;
const PLURALS = { fact: "facts", lesson: "lessons", pattern: "patterns", entity: "entities" };
const ON_MEMORIES = ["faded", "merged", "strengthened", "expired"];

/** The daemon keeps no report of a dry run. */
const dryRuns = new Map();

export function sleep() {
  async function run(dryRun) {
    const from = location.hash;
    const { report } = await write("Sleep/Consolidate", { dryRun });
    if (dryRun) dryRuns.set(report.id, report);
    if (location.hash === from) go(changed({ id: report.id }));
  }
  return split({
    noun: "Cycle",
    top: [
      heading("Sleep", "Each cycle learns facts, merges repeats and lets the unused fade. It can be undone.",
        action("Dry run", () => run(true)), action("Sleep now", () => run(false), { class: "primary" })),
      livePanel(() => read("Admin/GetStatus"), (status) => [
        status.asleep && el("p.notice", "It is asleep now, and still answers. ", action("Wake", () => read("Sleep/Wake"))),
        figures({
          "Last cycle": minute(status.lastSleepAt) || "Never",
          "Next cycle": minute(status.nextSleepAt) || (status.sleepScheduled ? "When there is work" : "Not scheduled"),
          "To review": el("a", { href: to("review") }, count(status.proposals, "proposal")),
        }),
      ]),
    ],
    list: (params, onShow) => liveList({
      label: "Cycles",
      load: listing("Sleep/ListSleepReports", "reports"),
      row: (report) => el("div.row", el("div",
        el("a.opens", { href: "#" }, minute(report.startedAt)), el("p", tally(report)), about(report))),
      none: empty("It has not slept yet", "Sleep now, or try a dry run, which changes nothing."),
      onShow,
    }),
    detail: (id) => livePanel(() => load(id), cycle),
  });
}

function tally({ counts = {}, outcome }) {
  const parts = Object.entries(counts).sort(([a, m], [b, n]) => n - m || a.localeCompare(b));
  return parts.map(counted).join(", ") ||
    ({ running: "Under way…", completed: "Nothing needed to change." }[outcome] ?? "No changes.");
}

/** An action is a verb, such as "left out", or has its noun first, as in "fact learned". */
function counted([action, n]) {
  const [noun] = action.split(" ");
  return noun in PLURALS ? action.replace(noun, count(n, noun, PLURALS[noun])) : `${number(n)} ${action}`;
}

function about(report) {
  const tone = { completed: "kind", failed: "bad" }[report.outcome] ?? "warm";
  return meta(chip(report.outcome, tone), chip(report.dryRun && "dry run"), chip(report.undoneAt && "undone", "warm"),
    report.trigger === "schedule" ? "on schedule" : "on request");
}

/** A report, and its first changes of each action with the text of what they changed. */
async function load(id) {
  const report = dryRuns.get(id) ?? (await read("Sleep/GetSleepReport", { id })).report;
  async function withText(change) {
    const memory = ON_MEMORIES.includes(change.action) && (await getMemory(change.subject).catch(() => null));
    return memory ? { ...change, text: memory.text, href: to("memories", { id: memory.id }) } : change;
  }
  const groups = Object.entries(Object.groupBy(report.changes ?? [], (change) => change.action));
  return [report, await Promise.all(groups.map(async ([name, changes]) =>
    [name, await Promise.all(changes.slice(0, CHANGES).map(withText))]))];
}

function cycle([report, groups]) {
  async function undo() {
    const { reversed, spared } = (await write("Sleep/UndoSleep", { id: report.id })).report;
    toast(`Reversed ${count(reversed, "change")}.${Number(spared) ? ` Left ${number(spared)}, changed since.` : ""}`);
  }
  const canUndo = groups.length && !report.dryRun && !report.undoneAt && report.outcome !== "running";
  return [
    about(report),
    el("h2.large", minute(report.startedAt)),
    el("p", report.dryRun && "A real cycle would do this. ", tally(report)),
    report.error && el("p.problem", report.error),
    canUndo && el("div.buttons", action("Undo this cycle", undo)),
    groups.map(([name, changes]) => section(capital(name),
      el("ul.bullets", changes.map(({ text, href, reason }) => el("li",
        href ? el("a.prose.plain", { href, dir: "auto" }, clip(text, 240)) : prose(clip(text || reason, 400)),
        text && meta(reason)))),
      report.counts?.[name] > changes.length &&
        el("p.quiet", `And ${number(report.counts[name] - changes.length)} more.`))),
  ];
}
