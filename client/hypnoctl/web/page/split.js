// A screen with a list, and beside it the entry that the address names.

import { el, put } from "./dom.js";
import { changed, go, here, parsed } from "./route.js";

// A keystroke searches at once, unless the last search is more recent than this.
const TYPING_MS = 120;

/**
 * `list(params, onShow)` is made again when anything but `id` changes, and `detail(id)` when that does.
 * `top` stays, so that a search field keeps its focus.
 */
export function split({ top, list, detail, noun, style = "", onShow }) {
  const rows = el("div");
  const pane = el("aside.detail", { "aria-label": noun, tabindex: -1 });
  const screen = el("div.split", { class: style }, el("div.master.stack", top, rows), pane);
  const close = () => go(changed({ id: "" }));
  let listed, opened, latest;

  screen.keys = { Escape: () => opened && close() };

  /** Make each link to an entry keep the current search, and mark the open one's row. */
  function mark() {
    for (const link of rows.querySelectorAll("a.opens")) {
      const { id } = link.closest("li").dataset;
      link.href = changed({ id });
      link.ariaCurrent = id === here().id ? "true" : null;
    }
    for (const link of pane.querySelectorAll("a[href]")) {
      const { screen: name, id } = parsed(link.getAttribute("href"));
      if (id && name === here().screen) link.setAttribute("href", changed({ id }));
    }
    onShow?.();
  }

  async function showList(params) {
    for (const field of screen.querySelectorAll(".master [name]")) {
      const value = params[field.name] ?? "";
      // Even setting the same value would wipe a date that is half typed.
      if (field.value !== value && !field.isTyping) field.value = value;
    }
    const fresh = (latest = list(params, mark));
    // The old rows stay until the new ones are there, so that typing does not flicker.
    await fresh.loaded;
    if (fresh !== latest) return;
    put(rows, fresh);
    mark();
  }

  function showEntry(id) {
    screen.classList.toggle("open", Boolean(id));
    put(pane, id && [el("button.close", { onclick: close }, "Close"), detail(id)]);
    if (!id) return rows.querySelector("[aria-current]")?.focus();
    pane.scrollTop = 0;
    pane.focus({ preventScroll: true });
    // On a narrow screen the entry takes the list's place, however far down that was.
    if (!rows.offsetParent) scrollTo(0, 0);
  }

  screen.update = ({ id, ...params }) => {
    const query = JSON.stringify(Object.entries(params).sort());
    if (query !== listed) showList(params);
    if (id !== opened) showEntry(id);
    [listed, opened] = [query, id];
    mark();
  };
  return screen;
}

/** A field whose value is the parameter `name` of the address. One search is one step back. */
export function searchField(name, label, type = "search") {
  let timer;
  let searchedAt = 0;
  const field = el("input", { type, name, "aria-label": label, placeholder: label, autocomplete: "off", oninput });
  function oninput() {
    const { screen } = here();
    field.isTyping = true;
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (here().screen !== screen) return;
      searchedAt = performance.now();
      go(changed({ [name]: field.value }), { replace: Boolean(here()[name] && field.value) });
      field.isTyping = false;
    }, searchedAt + TYPING_MS - performance.now());
  }
  return field;
}
