// Parts of the page that follow the store, and leave alone what is being read or typed.

import { el, put } from "./dom.js";
import { number } from "./format.js";

const PAGE = 50;
const LARGEST_PAGE = 1000;
const FOCUSABLE = "a[href], button, input, select, summary, [tabindex]";
const AWAY = ["unavailable", "unreachable", "unauthenticated"];

/** What each node looked like when it was made, before anyone opened or ticked anything in it. */
const madeAs = new WeakMap();

/** Read everything on the screen again. `own` says that the reader made the change. */
export function refreshAll({ own = false } = {}) {
  return Promise.all([...document.querySelectorAll("[data-live]")].map((part) => part.refresh(own)));
}

/**
 * Show `render(await load())`, and again whenever that would look different.
 * A panel that `waits` offers the change on a button while the reader is at work in it.
 */
export function livePanel(load, render, { waits = false } = {}) {
  const news = el("button.primary", { hidden: true, onclick: () => part.refresh(true) }, "Show what changed");
  let shown;
  const part = livePart(load, (data, own) => {
    const fresh = el("div.stack", render(data));
    news.hidden = !waits || own || !shown || !isInUse(shown) || madeAs.get(shown) === fresh.outerHTML;
    if (!news.hidden) return;
    shown = swap(shown, fresh);
    if (!shown.parentNode) part.append(shown);
  });
  if (waits) part.append(el("div.news", { role: "status" }, news));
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

  async function reload(own) {
    // New rows may have pushed those that the reader is acting on far down the listing.
    const keepsPlace = own && !news.hidden && list.getBoundingClientRect().top < 0;
    // A list that was read to its end may have grown there.
    const size = keepsPlace ? LARGEST_PAGE : Math.max(PAGE, rows.size + (next ? 0 : PAGE));
    return { ...(await load({ pageSize: Math.min(size, LARGEST_PAGE) })), keepsPlace };
  }

  /** Let rows come and go. */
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

  /** Let rows come and go among those that are shown, while newer ones go on waiting. */
  function showStretch(page) {
    const isShown = (item) => rows.has(key(item));
    const start = page.items.findIndex(isShown);
    const end = next ? page.items.findLastIndex(isShown) + 1 : page.items.length;
    if (start >= 0) {
      show({ ...page, items: page.items.slice(start, end), next: end < page.items.length ? next : page.next });
    }
    showInPlace(page);
  }

  /** Move no row: update those that are shown, dim those that have gone, and count the new. */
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
    const before = new Set(rows.keys());
    news.hidden = true;
    await part.refresh(true);
    const firstNew = rows.get([...rows.keys()].find((id) => !before.has(id)));
    (firstNew ?? list).querySelector(FOCUSABLE)?.focus();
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

  const part = livePart(reload, (page, own) => {
    if (page.keepsPlace) showStretch(page);
    else if (own || !rows.size || !isInUse(list)) show(page);
    else showInPlace(page);
    onShow?.();
  });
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
      const data = await load(isOwn);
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

const isInUse = (node) =>
  scrollY > 0 || node.matches(":hover, :focus-within, :has(:checked, .editor, [open])") ||
  (!getSelection().isCollapsed && node.contains(getSelection().anchorNode));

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
