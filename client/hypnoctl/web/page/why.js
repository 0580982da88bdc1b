// The context that a prompt would get and the reasons for it, and the same for what hooks injected.

import { listing, look, read, timeZone } from "./api.js";
import { el, put } from "./dom.js";
import { clip, count, day, minute, words } from "./format.js";
import { liveList, livePanel } from "./live.js";
import { changed, go, to } from "./route.js";
import { searchField } from "./split.js";
import { chip, code, empty, heading, labelled, meta, prose, section, select, tabs, verbatim } from "./widgets.js";

const BUDGETS = { "": "800 tokens", 100: "100 tokens", 400: "400 tokens", 1500: "1,500 tokens", 4000: "4,000 tokens" };
const STEPS = { start: "At the start of a session", prompt: "With a prompt", failure: "After a failure" };
const SIGNALS = {
  meaning: "close in meaning",
  keywords: "has the words",
  identifier: "has the exact name",
  neighbours: "near messages that match",
  session: "in a session that matches",
  reply: "answers a matching question",
  correction: "corrects a match",
  standalone: "stored on purpose",
  rule: "a standing rule",
  fact: "source of a fact",
  question: "only asks",
  faded: "faded",
  author: "said by the person named",
  graph: "linked in the graph",
  date: "from the time named",
  assistant: "said by the assistant",
  substance: "has specifics",
  taste: "states a taste",
  tells_when: "says when",
  newer: "the newer of two",
};
const LACKS = { substance: "few specifics", tells_when: "does not say when", meaning: "far in meaning" };

export function why({ view }) {
  const top = [
    heading("Why this?", "See what an agent is given, and the reasons for each line."),
    tabs("view", { "": "Try a prompt", hooks: "What hooks injected" }),
  ];
  return view === "hooks" ? el("div.stack", top, injections()) : trial(top);
}

function trial(top) {
  const prompt = searchField("q", "Type a prompt, as you would to an agent");
  const budget = el("div");
  const result = el("div");
  const screen = el("div.stack", top, el("div.prompt", prompt, budget), result);
  let latest;
  screen.update = ({ q = "", budget: tokens = "" }) => {
    const onchange = ({ target }) => go(changed({ budget: target.value }));
    if (!prompt.isTyping) prompt.value = q;
    if (budget.querySelector("select")?.value !== tokens) {
      put(budget, labelled("Budget", select(BUDGETS, tokens, { onchange })));
    }
    if (!q.trim()) {
      latest = put(result, empty("Try a prompt", "Nothing that you try here counts as a use of a memory."));
      return;
    }
    const request = { query: q, budget: Number(tokens) || 800, explain: true, timeZone };
    const fresh = (latest = livePanel(() => look("Memory/BuildContext", request), context, { waits: true }));
    fresh.loaded.then(() => fresh === latest && put(result, fresh));
  };
  return screen;
}

function context({ text, tokens, omitted, degraded, shown = [], missed = [] }) {
  const lines = (label, all) => el("ul.rows", { "aria-label": label }, all.map(({ hit, reason }) =>
    line(hit.excerpt, to("memories", { id: hit.memory.id }), hit,
      [chip(words(hit.memory.kind), "kind"), day(hit.memory.at), reason])));
  return [
    degraded && el("p.notice", degraded),
    el("div.columns",
      el("div.stack",
        shown.length && section("In the context", lines("In the context", shown)),
        missed.length && section("Just missed", lines("Just missed", missed))),
      section("What the agent gets", text
        ? [verbatim(text), meta(count(tokens, "token"), omitted && `${omitted} more did not fit`)]
        : empty("Nothing", "No memory bears on this prompt, so the agent's context is left alone."))),
  ];
}

function line(text, href, { explanation = {} }, details) {
  const signals = Object.entries(explanation).filter(([, value]) => Math.abs(value) >= 0.005);
  return el("li", el("div.row", el("div",
    href ? el("a.prose.plain", { href, dir: "auto" }, clip(text, 400)) : prose(clip(text, 400)),
    meta(details),
    el("ul.signals", { "aria-label": "Reasons" }, signals.sort((a, b) => b[1] - a[1]).map(([name, value]) =>
      el("li", { class: value < 0 && "against" }, (value < 0 && LACKS[name]) || (SIGNALS[name] ?? words(name)), " ",
        el("b", `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`)))))));
}

function injections() {
  const link = ({ record, id, namespace: ns }) =>
    to({ fact: "beliefs", lesson: "lessons" }[record] ?? "memories", { ...(ns && { ns }), id: record === "memory" && id });
  return liveList({
    label: "Injections",
    load: listing("Coding/ListInjections", "injections", {}, read),
    key: ({ at, session, step, prompt }) => [at, session, step, prompt].join(" "),
    row: ({ at, session, step, prompt, hits = [] }) => el("div.row", el("div",
      meta(el("strong", STEPS[step] ?? step), minute(at),
        session && el("a", { href: to("sessions", { id: session }) }, "session")),
      prompt && el("blockquote", prose(clip(prompt, 300))),
      hits.length
        ? el("ul.nested", hits.map((hit) => line(hit.text || "This is gone since.", link(hit), hit,
          chip(hit.record !== "memory" && hit.record, "kind"))))
        : el("p.quiet", "Nothing was injected."))),
    none: empty("No hook has injected anything this week", "Connect a coding agent with ", code("hypnoctl setup"), "."),
  });
}
