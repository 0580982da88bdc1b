// What is degraded and how to fix it, then the figures and the background work.

import { action, confirmed, toast } from "./actions.js";
import { call, read, savedAt, write } from "./api.js";
import { el, put } from "./dom.js";
import { bytes, capital, clip, count, minute, number, words } from "./format.js";
import { livePanel } from "./live.js";
import { to } from "./route.js";
import { chip, code, figures, heading, meta, properties, section, table } from "./widgets.js";

export function health() {
  const checks = el("div");
  async function doctor(repair) {
    const { checks: all = [] } = await call("Care/RunDoctor", { repair });
    const tones = { ok: "good", repaired: "warm", problem: "bad" };
    put(checks, section("Checks",
      table(["Check", "Result", "Detail"], all.map((each) => [each.name, chip(each.status, tones[each.status]), each.detail])),
      all.some((each) => each.status === "problem") && action("Repair", () => doctor(true), { class: "primary" })));
    toast(`Ran ${count(all.length, "check")}.`);
  }
  const status = () => read("Admin/GetStatus");
  return el("div.stack",
    heading("Health", "Whether anything needs you.", action("Run the checks", () => doctor(false))),
    livePanel(status, verdict),
    checks,
    livePanel(status, contents),
    !savedAt && [
      livePanel(() => read("Spool/ListRefusedWrites"), refused),
      livePanel(() => call("Job/ListHooks"), hooks),
      livePanel(() => call("Sync/GetSyncStatus"), sharing),
      livePanel(() => call("Job/ListJobs"), jobs),
    ]);
}

/** The daemon's own advice, in which backticks mark a command. */
const advice = (text) => el("li", capital(text).split("`").map((part, place) => (place % 2 ? code(part) : part)));

function verdict({ degraded = [], suggestions = [] }) {
  return [
    degraded.length
      ? el("div.verdict.bad", el("strong", "Degraded"), el("ul.bullets", degraded.map(advice)))
      : el("div.verdict.good", el("strong", "All is well"), " Nothing is degraded."),
    suggestions.length && section("Worth doing", el("ul.bullets", suggestions.map(advice))),
  ];
}

function contents(status) {
  const shares = (counts = {}, link) => el("div.card.bars", Object.entries(counts)
    .sort(([a, m], [b, n]) => n - m || a.localeCompare(b)).map(([name, n]) => [
      link ? el("a", { href: link(name) }, words(name)) : el("span", words(name)),
      el("meter", { value: n, max: status.total, "aria-label": words(name) }),
      el("span", number(n)),
    ]));
  return [
    figures({
      Memories: number(status.total),
      Cherished: number(status.cherished),
      Forgotten: number(status.hidden),
      "Waiting for a vector": number(status.backlog),
      "The whole file": bytes(status.fileBytes),
    }),
    Number(status.total) && el("div.columns.even",
      section("By kind", shares(status.kinds, (kind) => to("memories", { kind }))),
      section("By strength", shares(status.states))),
    section("Daemon", el("div.card", properties({
      Version: status.version,
      "Running since": minute(status.startedAt),
      "Embedding model": `${status.model || "none"} (${words(status.modelState)})`,
      LLM: status.llmModel ? `${status.llmModel}, ${count(status.llmTokensToday, "token")} today` : "none, and none is needed",
    }))),
  ];
}

function refused({ writes = [] }) {
  async function clear() {
    if (await confirmed("Discard the refused writes?", "They are kept nowhere else.", "Discard")) {
      await write("Spool/ClearRefusedWrites");
    }
  }
  return writes.length && section("Refused writes",
    table(["When", "Why", "What"], writes.map((each) => [minute(each.at), each.reason, code(clip(each.line, 200))])),
    action("Discard them", clear, { class: "danger" }));
}

function hooks({ hooks: all = [] }) {
  return all.length && section("The daemon's hooks", table(["Hook", "State", "Last error"], all.map(({ name, enabled, error }) =>
    [name, enabled ? chip("on", "good") : action("Turn on", () => call("Job/EnableHook", { name })), error])));
}

function sharing({ server, problem, namespaces = [] }) {
  return server && section("Sharing", meta(code(server)), problem && el("p.problem", problem),
    table(["Namespace", "State", "Unsent", "Behind"], namespaces.map((each) =>
      [each.name, each.inStep ? chip("in step", "good") : chip("catching up", "warm"), number(each.unsent), number(each.behind)])));
}

function jobs({ jobs: all = [] }) {
  return section("Background jobs", table(["Job", "Last run", "State", "Actions"], all.map(({ name, paused, error, lastRunAt }) => [
    words(name),
    minute(lastRunAt) || "not yet",
    error ? el("span.problem", error) : chip(paused ? "paused" : "ok", paused ? "warm" : "good"),
    el("div.buttons.small",
      action("Run", () => call("Job/RunJob", { name }), { "aria-label": `Run ${name}` }),
      action(paused ? "Resume" : "Pause", () => call("Job/PauseJob", { name, paused: !paused }),
        { "aria-label": `${paused ? "Resume" : "Pause"} ${name}` })),
  ])));
}
