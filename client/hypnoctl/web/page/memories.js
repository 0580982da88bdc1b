// The Memories screen: search, browse, add, and act on many at once.

import { action, toast } from "./actions.js";
import { listing, look, savedAt, timeZone, write } from "./api.js";
import { el, put } from "./dom.js";
import { editButton } from "./editor.js";
import { clip, number, words } from "./format.js";
import { liveList } from "./live.js";
import { cherish, erase, forget, restore } from "./memory-actions.js";
import { about, memoryDetail } from "./memory.js";
import { changed, go, here, to } from "./route.js";
import { searchField, split } from "./split.js";
import { chip, code, empty, heading, labelled, select } from "./widgets.js";

const KINDS = Object.fromEntries(["note", "fact", "decision", "preference", "convention", "belief", "mistake", "insight",
  "pattern", "context", "message", "seed", "tool_outcome", "workflow_outcome"].map((kind) => [kind, words(kind)]));
const FILTERS = ["kind", "author", "session", "tag", "since", "until", "hidden"];
const HITS = 30;

export function memories(params) {
  const bar = el("div.selection", { role: "toolbar", "aria-label": "Selected memories" });
  const boxes = () => [...screen.querySelectorAll(".rows [type=checkbox]")];
  const chosen = () => boxes().filter((box) => box.checked).map((box) => box.value);
  const tally = el("strong");
  const many = (label, work, style) =>
    action(label, async () => (await work(chosen())) && tick(false), { class: style });
  const ofRemembered = [many("Cherish", cherish), many("Forget", forget)];
  const ofForgotten = many("Restore", restore);
  put(bar, tally, ofRemembered, ofForgotten, many("Erase", erase, "danger"),
    el("button", { onclick: () => tick(true) }, "All"),
    el("button", { onclick: () => tick(false) }, "None"));
  bar.hidden = true;

  function tick(checked) {
    // The bar goes with the last tick, and would take the keyboard's place with it.
    if (!checked) boxes().find((box) => box.checked)?.focus({ preventScroll: true });
    boxes().forEach((box) => (box.checked = checked));
    showSelection();
  }

  function showSelection() {
    tally.textContent = `${number(chosen().length)} selected`;
    bar.hidden = !chosen().length;
    ofForgotten.hidden = !here().hidden;
    ofRemembered.forEach((button) => (button.hidden = !ofForgotten.hidden));
  }

  const panel = filters(params);
  const screen = split({
    noun: "Memory",
    top: [...composer(), el("div.search", searchField("q", "Search memories"), panel)],
    list(now, onShow) {
      // A link may set a filter, which must not then be out of sight.
      panel.open ||= FILTERS.some((name) => now[name]);
      const row = (memory) => listed(memory, showSelection);
      return liveList({ label: "Memories", load: source(now), row, none: nothing(now), onShow });
    },
    detail: memoryDetail,
    onShow: showSelection,
  });
  screen.firstChild.append(bar);
  return screen;
}

function composer() {
  const place = el("div.place");
  const kind = select(KINDS, "note");
  async function save(text, base, requestId) {
    const { memory } = await write("Memory/Remember", { text, kind: kind.value, requestId });
    toast(memory.redactions ? "Remembered, with secrets masked." : "Remembered.");
  }
  const add = editButton("Add a memory", {
    label: "New memory", over: place, save, fields: labelled("Kind", kind), style: "primary",
  });
  return [heading("Memories", "Everything that agents have stored here.", add), place];
}

function filters(params) {
  function onchange({ target: { name, type, value } }) {
    // A year passes through 0002, 0020 and 0202 as it is typed.
    if (type !== "date" || !value.startsWith("0")) go(changed({ [name]: value }));
  }
  const field = (name, type = "text") => el("input", { name, type, onchange });
  return el("details",
    el("summary", "Filters"),
    el("div.fields",
      labelled("Kind", select({ "": "Any", ...KINDS }, params.kind, { name: "kind", onchange })),
      labelled("Speaker", field("author")),
      labelled("Session", field("session")),
      labelled("Tag", field("tag")),
      labelled("From", field("since", "date")),
      labelled("To", field("until", "date")),
      !savedAt && labelled("Show", select({ "": "Remembered", yes: "Forgotten" }, params.hidden,
        { name: "hidden", onchange }))));
}

function source(params) {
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

function listed(memory, onchange) {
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
