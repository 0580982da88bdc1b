// One memory, with its conversation, the facts drawn from it and its history.

import { action } from "./actions.js";
import { look, read, write } from "./api.js";
import { el } from "./dom.js";
import { editButton } from "./editor.js";
import { clip, day, minute, number, percent, words } from "./format.js";
import { livePanel } from "./live.js";
import { cherish, erase, forget, release, restore } from "./memory-actions.js";
import { changed, here, to } from "./route.js";
import { chip, code, empty, meta, properties, prose, section } from "./widgets.js";

const TURNS = 7;
const LONG_CHARACTERS = 400;
const LONG_LINES = 8;

export const getMemory = async (id) => (await look("Memory/GetMemory", { id })).memory;

/** The line of details under a memory's text. */
export function about(memory, ...more) {
  return meta(
    chip(words(memory.kind), "kind"),
    chip(memory.cherished && "★ cherished", "warm"),
    chip(memory.hidden, "bad"),
    speaker(memory),
    day(memory.at),
    (memory.tags ?? []).slice(0, 4).map((tag) => `#${tag}`),
    more,
  );
}

/** A memory's words as a link to it. */
export function quotation(memory) {
  return el("blockquote",
    el("a.prose.plain", { href: to("memories", { id: memory.id }), dir: "auto" }, clip(memory.text, 400)),
    meta(speaker(memory), day(memory.at), chip(memory.hidden, "bad")));
}

/** One message of a conversation. */
export function turn(message, href, isCurrent) {
  return el("a.turn", { href, class: message.role === "user" && "user", "aria-current": isCurrent && "true" },
    meta(el("strong", message.author || message.role), minute(message.at)),
    prose(clip(message.text, 1200)));
}

export function memoryDetail(id) {
  const memory = () => getMemory(id);
  return el("div.stack",
    livePanel(memory, (it) => (it ? summary(it) : empty("This memory is gone", "It was erased or pruned."))),
    livePanel(() => surroundings(id), ([messages, facts, versions]) => [
      messages.length > 1 && section("Conversation", el("div.turns", messages.map((each) =>
        turn(each, changed({ id: each.id }), each.id === here().id)))),
      facts.length && section("Facts drawn from it", el("ul.bullets", facts.map((fact) =>
        el("li", prose(fact.text), chip(fact.replacedBy && "replaced"))))),
      versions.length > 1 && section("History", el("ol.timeline", versions.toReversed().map((each) =>
        el("li", meta(minute(each.at), each.agent && `by ${each.agent}`, chip(!each.until && "current", "kind")),
          prose(clip(each.text, 2000)))))),
    ]),
    livePanel(memory, (it) => it && section("Details", details(it))));
}

function speaker(memory) {
  return memory.author || (memory.kind === "message" && String(JSON.parse(memory.metadataJson ?? "{}").role ?? ""));
}

async function surroundings(id) {
  const memory = await getMemory(id);
  if (!memory) return [[], [], []];
  const isSaid = memory.kind === "message" && memory.session && !memory.hidden;
  const [{ messages = [] }, { facts = [] }, { versions = [] }] = await Promise.all([
    isSaid ? read("SessionMemory/ListMessages", { session: memory.session, near: id, pageSize: TURNS }) : {},
    read("Fact/ListFacts", { source: id, history: true }),
    read("Memory/ListHistory", { id }),
  ]);
  return [messages, facts, versions];
}

function summary(memory) {
  const ids = [memory.id];
  // A long text scrolls by itself, so that its buttons and its conversation stay within reach.
  const isLong = memory.text.length > LONG_CHARACTERS || memory.text.split("\n").length > LONG_LINES;
  const style = isLong ? { class: "long", tabindex: 0 } : { class: "large" };
  // The version makes the panel differ after any change, so that an edit starts from the latest.
  const text = el("p.prose", { ...style, dir: "auto", "data-version": memory.version }, memory.text);
  const edit = editButton("Edit", {
    label: "Text of the memory",
    over: text,
    base: memory,
    // Cherishing guards a text against agents, not against the person who reads it here.
    save: (typed, base, requestId) =>
      write("Memory/Revise", { id: base.id, text: typed, ifVersion: base.version, force: true, requestId }),
    reload: () => getMemory(memory.id),
  });
  return [
    about(memory),
    text,
    el("div.buttons",
      memory.hidden ? action("Restore", () => restore(ids), { class: "primary" }) : [
        edit,
        // The daemon refuses to forget what is cherished.
        memory.cherished
          ? action("Stop cherishing", () => release(ids))
          : [action("Cherish", () => cherish(ids)), action("Forget", () => forget(ids))],
      ],
      action("Erase", () => erase(ids), { class: "danger" })),
  ];
}

function details(memory) {
  const only = (name, value) => value && el("a", { href: to("memories", { [name]: value }) }, value);
  return properties({
    "Holds from": minute(memory.at),
    Expires: minute(memory.expiresAt),
    Speaker: only("author", memory.author),
    Session: only("session", memory.session),
    Tags: memory.tags?.length && el("span.buttons", memory.tags.map((tag) => only("tag", tag))),
    "Written by": memory.agent,
    Key: memory.key && code(memory.key),
    Strength: memory.relevance && `${percent(memory.relevance)}, ${words(memory.state)}`,
    Uses: memory.version && number(memory.uses),
    Metadata: memory.metadataJson && memory.metadataJson !== "{}" && code(memory.metadataJson),
    Id: code(memory.id),
  });
}
