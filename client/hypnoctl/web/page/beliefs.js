// The profile and the facts, each with the words that it came from and what it replaced.

import { action, toast } from "./actions.js";
import { listing, read, savedAt, write } from "./api.js";
import { el, put } from "./dom.js";
import { editButton } from "./editor.js";
import { count, day } from "./format.js";
import { liveList, livePanel } from "./live.js";
import { getMemory, quotation } from "./memory.js";
import { to } from "./route.js";
import { chip, empty, heading, meta, prose, section, tabs, verbatim } from "./widgets.js";

const QUOTED = 5;

export function beliefs({ view = "" }) {
  const place = el("div.place");
  const add = editButton("Add a fact", {
    label: "New fact", over: place, style: "primary",
    save: (text, base, requestId) => write("Fact/AddFact", { text, requestId }),
  });
  const request = { history: view === "history", rejected: view === "rejected" };
  return el("div.stack",
    heading("What it believes", "Sleep draws these facts from what was said. Correct any that is wrong.", add),
    place,
    el("div.columns",
      section("Facts",
        !savedAt && tabs("view", { "": "Standing", history: "With replaced", rejected: "Rejected" }),
        liveList({ label: "Facts", load: listing("Fact/ListFacts", "facts", request), row, none: nothing(view) })),
      section("Profile, as an agent gets it", livePanel(() => read("Fact/GetProfile"), profile))));
}

function profile({ text, tokens, omitted }) {
  if (!text) return empty("No profile yet", "It is made of the facts that stand.");
  return [
    verbatim(text),
    meta(count(tokens, "token"), omitted && `${count(omitted, "more fact")} did not fit`),
  ];
}

function nothing(view) {
  if (view === "rejected") return empty("Nothing is rejected", "A fact that you reject stays here, and is not learned again.");
  return empty("No facts yet", "Store a conversation, then ", el("a", { href: to("sleep") }, "let it sleep"), ".");
}

const getFact = async (id) => (await read("Fact/GetFact", { id })).fact;

function row(fact) {
  const { id } = fact;
  const text = el("p.prose", { dir: "auto", class: (fact.replacedBy || fact.rejected) && "past" }, fact.text);
  const correct = editButton("Correct", {
    label: "Text of the fact",
    over: text,
    base: fact,
    save: (typed, base, requestId) => write("Fact/CorrectFact", { id, text: typed, ifText: base.text, requestId }),
    reload: () => getFact(id),
  });
  async function reject() {
    await write("Fact/RejectFact", { id });
    toast("Rejected. It will not be learned again.", { undo: () => write("Fact/RestoreFact", { id }) });
  }
  return el("div.row",
    el("div", text,
      meta(chip(fact.topic, "kind"), chip(fact.corrected && "corrected", "warm"),
        chip(fact.replacedBy && "replaced"), fact.speaker, day(fact.saidAt ?? fact.at)),
      origins(fact)),
    el("div.buttons.small",
      fact.rejected ? action("Restore", () => write("Fact/RestoreFact", { id })) : [correct, action("Reject", reject)]));
}

/** Where a fact came from. It is read when it is opened, since most never are. */
function origins({ sources = [], replaces = [], replacedBy, reason }) {
  if (!sources.length && !replaces.length && !replacedBy) return null;
  const body = el("div");
  const load = () => Promise.all([
    Promise.all(sources.slice(-QUOTED).map(getMemory)),
    Promise.all(replaces.slice(-QUOTED).map(getFact)),
    replacedBy && getFact(replacedBy),
  ]);
  const other = (title, fact, why) => fact && el("blockquote.other",
    meta(el("strong", title), day(fact.saidAt ?? fact.at), why), prose(fact.text));
  const render = ([said, earlier, later]) => [
    said.map((memory) => (memory ? quotation(memory) : el("p.quiet", "A source is not here."))),
    earlier.map((fact) => other("It replaced", fact, fact?.reason)),
    other("Replaced by", later, reason),
  ];
  const summary = [
    sources.length && `From ${count(sources.length, "memory", "memories")}`,
    replaces.length && `replaced ${count(replaces.length, "fact")}`,
    replacedBy && "what replaced it",
  ];
  return el("details", { ontoggle: ({ target }) => put(body, target.open && livePanel(load, render)) },
    el("summary", summary.filter(Boolean).join(", ")), body);
}
