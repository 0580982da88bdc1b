// The Memories screen: search, browse, add, and act on many at once.

import { action, toast } from "./actions.js";
import { listing, look, savedAt, timeZone, write } from "./api.js";
import { el, put } from "./dom.js";
import { editButton } from "./editor.js";
import { clip, number, words } from "./format.js";
import { liveList } from "./live.js";
import { cherish, erase, forget, restore } from "./memory-actions.js";
import { about, memoryDetail } from "./memory.js";
import { changed, go, to } from "./route.js";
import { searchField, split } from "./split.js";
import { chip, code, empty, heading, labelled, select } from "./widgets.js";

const KINDS = ["note", "fact", "decision", "preference", "convention", "belief", "mistake", "insight",
  "pattern", "context", "message", "seed", "tool_outcome", "workflow_outcome"];
const FILTERS = ["kind", "author", "session", "tag", "since", "until", "hidden"];
const HITS = 30;

export function memories(params) {
  const bar = el("div.selection", { role: "toolbar", "aria-label": "Selected memories" });
  const boxes = () => [...screen.querySelectorAll(".rows [type=checkbox]")];
  const chosen = () => boxes().filter((box) => box.checked).map((box) => box.value);

  function tick(checked) {
    boxes().forEach((box) => (box.checked = checked));
    showSelection();
  }

  function showSelection(hidden = bar.ofHidden) {
    const many = (label, work, style) =>
      action(label, async () => (await work(chosen())) && tick(false), { class: style });
    const state = `${chosen().length} ${(bar.ofHidden = hidden)}`;
    if (bar.state === state) return;
    bar.state = state;
    put(bar, chosen().length && [
      el("strong", `${number(chosen().length)} selected`),
      hidden ? many("Restore", restore) : [many("Cherish", cherish), many("Forget", forget)],
      many("Erase", erase, "danger"),
      el("button", { onclick: () => tick(true) }, "All"),
      el("button", { onclick: () => tick(false) }, "None"),
    ]);
  }

  const screen = split({
    noun: "Memory",
    top: [...composer(), el("div.search", searchField("q", "Search memories"), filters(params))],
    list: (now, mark) => liveList({
      label: "Memories",
      load: source(now),
      row: (memory) => row(memory, () => showSelection()),
      none: nothing(now),
      onShow: () => queueMicrotask(() => [mark(), setTimeout(showSelection, 0, Boolean(now.hidden))]),
    }),
    detail: memoryDetail,
  });
  screen.firstChild.append(bar);
  return screen;
}

function composer() {
  const place = el("div.place");
  const kind = select(Object.fromEntries(KINDS.map((each) => [each, words(each)])), "note");
  async function save(text) {
    const { memory } = await write("Memory/Remember", { text, kind: kind.value });
    toast(memory.text === text.trim() || memory.text === text ? "Remembered." : "Remembered, with secrets masked.");
  }
  const add = editButton("Add a memory", {
    label: "New memory", over: place, save, fields: labelled("Kind", kind), style: "primary",
  });
  return [heading("Memories", "Everything that agents have stored here.", add), place];
}

function filters(params) {
  const onchange = ({ target }) => go(changed({ [target.name]: target.value }));
  const kinds = { "": "Any", ...Object.fromEntries(KINDS.map((each) => [each, words(each)])) };
  const field = (name, type = "text") => el("input", { name, type, onchange });
  const panel = el("details.filters", { open: FILTERS.some((name) => params[name]) },
    el("summary", "Filters"),
    el("div.fields",
      labelled("Kind", select(kinds, params.kind, { name: "kind", onchange })),
      labelled("Speaker", field("author")),
      labelled("Session", field("session")),
      labelled("Tag", field("tag")),
      labelled("From", field("since", "date")),
      labelled("To", field("until", "date")),
      !savedAt && labelled("Show", select({ "": "Remembered", yes: "Forgotten" }, params.hidden,
        { name: "hidden", onchange }))));
  // A link may set a filter, which must not then be out of sight.
  panel.addEventListener("filtered", () => (panel.open = true));
  return panel;
}

function source(params) {
  if (FILTERS.some((name) => params[name])) {
    document.querySelector(".filters")?.dispatchEvent(new Event("filtered"));
  }
  const filter = {
    kinds: params.kind ? [params.kind] : [],
    tags: params.tag ? [params.tag] : [],
    author: params.author,
    session: params.session,
    since: midnight(params.since, 0),
    until: midnight(params.until, 1),
  };
  const query = params.q?.trim();
  if (!query || params.hidden) {
    const browse = listing("Memory/ListMemories", "memories", { filter, hidden: Boolean(params.hidden) }, look);
    const note = query && el("p.notice", "Forgotten memories cannot be searched. These are the latest.");
    return async (page) => ({ ...(await browse(page)), note });
  }
  return async () => {
    const { hits = [], degraded, found } = await look("Memory/Recall", { query, filter, timeZone, limit: HITS });
    return {
      items: hits.map(({ memory, excerpt, weak }) => ({ ...memory, text: excerpt || memory.text, weak })),
      note: [
        degraded && el("p.notice", degraded),
        found && el("p.quiet", `${number(found)} with these words`),
        hits.length && hits.every((hit) => hit.weak) && el("p.quiet", "Nothing matches well. These come closest."),
      ],
    };
  };
}

/** The start of a local day, or of the day after it. */
function midnight(date, later) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + later);
  return isNaN(start) ? undefined : start.toISOString();
}

function row(memory, onchange) {
  return el("div.row", { class: memory.weak && "weak" },
    el("input.writes", { type: "checkbox", value: memory.id, onchange, "aria-label": `Select: ${clip(memory.text, 60)}` }),
    el("div",
      el("a.opens.prose", { href: "#", dir: "auto" }, clip(memory.text, 400)),
      about(memory, chip(memory.weak && "weak match"))));
}

function nothing(params) {
  if (params.hidden) return empty("Nothing is forgotten", "What you forget stays here until sleep prunes it.");
  if (params.q || FILTERS.some((name) => params[name])) {
    return empty("Nothing matches", "Try other words, or ", el("a", { href: to("memories") }, "show everything"), ".");
  }
  return empty("No memories here yet", "Add one, pick another namespace, or connect a coding agent with ",
    code("hypnoctl setup"), ".");
}
