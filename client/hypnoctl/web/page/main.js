// The frame around the screens: navigation, the namespace, and following the daemon.

import { toasts } from "./actions.js";
import { call, savedAt, savedParts } from "./api.js";
import { beliefs } from "./beliefs.js";
import { MOON, el, icon, put } from "./dom.js";
import { banner, follow } from "./following.js";
import { minute } from "./format.js";
import { graph } from "./graph.js";
import { health } from "./health.js";
import { lessons } from "./lessons.js";
import { livePanel } from "./live.js";
import { memories } from "./memories.js";
import { review } from "./review.js";
import { go, here, to } from "./route.js";
import { sessions } from "./sessions.js";
import { sleep } from "./sleep.js";
import { why } from "./why.js";
import { empty, labelled, select } from "./widgets.js";

const SCREENS = {
  memories: ["Memories", memories, "M4 6h16M4 12h16M4 18h10"],
  beliefs: ["What it believes", beliefs, "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 20c1-6 13-6 14 0"],
  why: ["Why this?", why, "M8 9a4 4 0 1 1 6 3.5c-1.5 1-2 1.5-2 3M12 19.5v.1"],
  sleep: ["Sleep", sleep, MOON],
  review: ["Review", review, "M4 13l5 5L20 7"],
  lessons: ["Lessons", lessons, "M13 3L5 14h6l-1 7 9-11h-6z"],
  sessions: ["Sessions", sessions, "M4 5h16v11H10l-5 4v-4H4z"],
  graph: ["Graph", graph, "M3 10h4v4H3zM17 4h4v4h-4zM17 16h4v4h-4zM7 12l10-6M7 12l10 6"],
  health: ["Health", health, "M3 12h4l3-7 4 14 3-7h4"],
};
if (savedAt) delete SCREENS.why;

// A screen adds its own as `keys`, and hears of a new address through `update(params)`.
const KEYS = {
  "/": () => main.querySelector("[type=search]")?.focus(),
  u: () => toasts.querySelector("[aria-keyshortcuts=u]")?.click(),
};

const links = el("nav", { "aria-label": "Screens" });
const picker = el("div.namespace");
const main = el("main", { tabindex: -1 });
let shown = {};

function namespaces() {
  const onchange = ({ target }) => go(to(here().screen, { ns: target.value }));
  // Past what a menu can hold, the name is typed.
  const choice = ({ names = [], nextPageToken }) => labelled("Namespace", nextPageToken
    ? el("input", { value: here().ns, onchange })
    : select(Object.fromEntries(names.map((name) => [name, name])), here().ns, { onchange }));
  return livePanel(() => call("Admin/ListNamespaces", { pageSize: 1000 }), choice);
}

function route() {
  const params = here();
  const { screen, ns, view } = params;
  const isFirst = !shown.ns;
  if (ns !== shown.ns) {
    if (picker.querySelector("select, input")?.value !== ns) put(picker, namespaces());
    put(toasts);
    if (!savedAt) follow();
  }
  if (ns !== shown.ns || screen !== shown.screen || view !== shown.view) {
    const [title, make] = Object.hasOwn(SCREENS, screen) ? SCREENS[screen] : ["Not found", notFound];
    document.title = `${title} · ${ns} · hypnod`;
    put(links, Object.entries(SCREENS).map(([name, [label, , path]]) =>
      el("a", { href: to(name), "aria-current": name === screen && "page" }, icon(path), label)));
    put(main, make(params));
    scrollTo(0, 0);
    links.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
    if (!picker.contains(document.activeElement) && !isFirst) main.querySelector("h1")?.focus();
  }
  shown = params;
  main.firstChild.update?.(params);
}

function notFound() {
  return empty("There is no such screen", el("a", { href: to("memories") }, "Go to the memories"), ".");
}

addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.closest("input:not([type=checkbox]), select, .editor, dialog")) return;
  const press = { ...KEYS, ...main.firstChild.keys }[key];
  if (!press) return;
  event.preventDefault();
  press(event);
});
addEventListener("hashchange", route);

document.body.classList.toggle("saved", Boolean(savedAt));
document.body.append(
  el("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
  el("header.side", el("div.brand", icon(MOON), "hypnod"), picker, links,
    savedAt && el("p.copy", "A read-only copy from ", minute(savedAt),
      savedParts.length && `, with ${savedParts.join(", ")}`, ". ", el("code", "hypnoctl ui"), " has it all, live.")),
  main, el("div.floating", toasts, banner),
);
route();
