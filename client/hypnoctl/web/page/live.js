// Parts of the page that follow the store, and leave alone what is being read or typed.

import { el, put } from "./dom.js";
import { number } from "./format.js";

const PAGE = 50;
const LARGEST_PAGE = 1000;
const FOCUSABLE = "a[href], button, input, summary, [tabindex]";
const AWAY = ["unavailable", "unreachable", "unauthenticated"];

/** What each node looked like when it was made, before anyone opened or ticked anything in it. */
const madeAs = new WeakMap();

/** Read everything on the screen again. `own` says that the reader made the change. */
export function refreshAll({ own = false } = {}) {
  return Promise.all([...document.querySelectorAll("[data-live]")].map((part) => part.refresh(own)));
}

/** Show `render(await load())`, and again whenever that would look different. */
export function livePanel(load, render) {
  let shown;
  const part = livePart(load, (data) => {
    const fresh = el("div.stack", render(data));
    shown = swap(shown, fresh);
    if (!shown.parentNode) part.append(shown);
  });
  return part;
}

/**
 * A list that is read a page at a time. `load({pageSize, pageToken})` gives `{items, next}`.
 * Rows come and go only while the reader is at the top and not at work in the list, or asks for it.
 */
export function liveList({ label, load, row, none, key = (item) => item.id, onShow }) {
  const list = el("ul.rows", { "aria-label": label });
  const notes = el("div", { tabindex: -1 });
  const news = el("button.primary", { hidden: true, onclick: showNews });
  const more = el("button.more", { hidden: true, onclick: showMore }, "Show more");
  let rows = new Map();
  let next;

  const made = (item) => swap(rows.get(key(item)), el("li", { "data-id": key(item) }, row(item)));

  function show(page) {
    const focused = [...list.children].findIndex((each) => each.contains(document.activeElement));
    const fresh = new Map(page.items.map((item) => [key(item), made(item)]));
    for (const [id, node] of rows) {
      if (fresh.has(id)) continue;
      if (isEdited(node)) fresh.set(id, node);
      else node.remove();
    }
    rows = fresh;
    [...rows.values()].forEach((node, place) => {
      node.classList.remove("gone");
      if (list.children[place] !== node) list.insertBefore(node, list.children[place] ?? null);
    });
    if (focused >= 0 && !list.contains(document.activeElement)) {
      ((list.children[focused] ?? list.lastChild)?.querySelector(FOCUSABLE) ?? notes).focus();
    }
    news.hidden = true;
    more.hidden = !(next = page.next);
    put(notes, page.note, !rows.size && none);
  }

  function showInPlace(page) {
    const present = new Set(page.items.map(key));
    const ids = [...rows.keys()];
    // Rows after the last one present may only have been pushed off the page by newer ones.
    const known = page.next ? ids.findLastIndex((id) => present.has(id)) : ids.length;
    page.items.filter((item) => rows.has(key(item))).forEach((item) => rows.set(key(item), made(item)));
    ids.forEach((id, place) => rows.get(id).classList.toggle("gone", place < known && !present.has(id)));
    const last = page.items.findLastIndex((item) => rows.has(key(item)));
    const added = page.items.filter((item, place) =>
      !rows.has(key(item)) && (!next || last < 0 || place < last)).length;
    news.textContent = `${number(added)}${last < 0 && page.next ? " or more" : ""} new`;
    news.hidden = !added;
  }

  async function showNews() {
    await part.refresh(true);
    part.scrollIntoView({ block: "nearest" });
    list.querySelector(FOCUSABLE)?.focus();
  }

  async function showMore() {
    try {
      const page = await load({ pageSize: PAGE, pageToken: next });
      const added = page.items.filter((item) => !rows.has(key(item)));
      for (const item of added) rows.set(key(item), list.appendChild(made(item)));
      if (added.length) rows.get(key(added[0])).querySelector(FOCUSABLE)?.focus({ preventScroll: true });
      more.hidden = !(next = page.next);
      onShow?.();
    } catch (error) {
      put(notes, el("p.problem", { role: "alert" }, error.message));
    }
  }

  const isInUse = () =>
    scrollY > 0 || list.matches(":hover, :focus-within, :has(:checked, .editor, [open])") ||
    (!getSelection().isCollapsed && list.contains(getSelection().anchorNode));

  const part = livePart(
    () => load({ pageSize: Math.min(Math.max(PAGE, rows.size), LARGEST_PAGE) }),
    (page, own) => {
      if (own || !rows.size || !isInUse()) show(page);
      else showInPlace(page);
      onShow?.();
    },
  );
  part.append(el("div.news", { role: "status" }, news), notes, list, more);
  return part;
}

/** An element with `refresh(own)`, which loads and shows. Replies that were overtaken are dropped. */
function livePart(load, show) {
  const problem = el("p.problem", { role: "alert" });
  const part = el("div", { "data-live": true, "aria-busy": "true" }, problem);
  let latest = 0;
  let isOwn = false;
  part.refresh = async (own) => {
    const turn = ++latest;
    isOwn ||= own;
    try {
      const data = await load();
      if (turn !== latest) return;
      show(data, isOwn);
      problem.textContent = "";
    } catch (error) {
      if (turn !== latest) return;
      // The banner tells of an absent daemon, and what was shown is still worth reading.
      problem.textContent = AWAY.includes(error.code) ? "" : error.message;
    }
    isOwn = false;
    part.ariaBusy = null;
  };
  part.loaded = part.refresh(true);
  return part;
}

const isEdited = (node) => node.querySelector(".editor");

/** Put `fresh` in the place of `old`, unless that is the same or is being edited. Return which stays. */
function swap(old, fresh) {
  madeAs.set(fresh, fresh.outerHTML);
  if (!old) return fresh;
  if (madeAs.get(old) === madeAs.get(fresh) || isEdited(old)) return old;
  for (const [selector, state] of [["details", "open"], ["[type=checkbox]", "checked"]]) {
    const before = old.querySelectorAll(selector);
    fresh.querySelectorAll(selector).forEach((node, place) => (node[state] = before[place]?.[state]));
  }
  const focused = [...old.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  old.replaceWith(fresh);
  const focusable = fresh.querySelectorAll(FOCUSABLE);
  if (focused >= 0) (focusable[focused] ?? focusable[0])?.focus({ preventScroll: true });
  return fresh;
}
