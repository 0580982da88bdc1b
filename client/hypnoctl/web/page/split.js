// A screen with a list, and beside it the entry that the address names.

import { el, put } from "./dom.js";
import { changed, go, here } from "./route.js";

// A keystroke searches at once, unless the last search is more recent than this.
const TYPING_MS = 120;

/**
 * `list(params, onShow)` is made again when anything but `id` changes, and `detail(id)` when that does.
 * `top` stays, so that a search field keeps its focus.
 */
export function split({ top, list, detail, noun, style = "", onShow }) {
  const rows = el("div");
  const pane = el("aside.detail", { "aria-label": noun, tabindex: -1, onkeydown });
  const screen = el("div.split", { class: style }, el("div.master.stack", top, rows), pane);
  let listed, opened, latest;

  function onkeydown(event) {
    if (event.key === "Escape" && !event.target.closest(".editor")) go(changed({ id: "" }));
  }

  /** Point each row's link at the current address, and mark the open one. */
  function mark() {
    for (const link of rows.querySelectorAll("a.opens")) {
      const { id } = link.closest("li").dataset;
      link.href = changed({ id });
      link.ariaCurrent = id === here().id ? "true" : null;
    }
    onShow?.();
  }

  screen.update = ({ id, ...params }) => {
    const query = JSON.stringify(Object.entries(params).sort());
    if (query !== listed) {
      listed = query;
      const fresh = (latest = list(params, mark));
      // The old rows stay until the new ones are there, so that typing does not flicker.
      fresh.loaded.then(() => fresh === latest && mark(put(rows, fresh)));
      for (const field of screen.querySelectorAll(".master [name]")) {
        if (field !== document.activeElement || !field.isTyping) field.value = params[field.name] ?? "";
      }
    }
    if (id !== opened) {
      const row = rows.querySelector("[aria-current]");
      opened = id;
      screen.classList.toggle("open", Boolean(id));
      const close = el("button.close", { onclick: () => go(changed({ id: "" })) }, "Close");
      put(pane, id && [close, detail(id)]);
      pane.scrollTop = 0;
      (id ? pane : row)?.focus({ preventScroll: Boolean(id) });
    }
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
