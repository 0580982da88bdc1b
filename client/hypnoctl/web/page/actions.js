// Buttons that change something, and how the page says what came of it.

import { el, put } from "./dom.js";
import { refreshAll } from "./live.js";

const TOAST_MS = 10_000;

export const toasts = el("div.toasts", { role: "status" });
let timer;

/** A button that does `work`. A saved copy of the page hides it. */
export function action(label, work, attributes = {}) {
  async function onclick({ currentTarget: button }) {
    // Not `disabled`, which would drop the keyboard's focus.
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await perform(work);
    button.ariaBusy = null;
  }
  return el("button.writes", { type: "button", onclick, ...attributes }, label);
}

/** Do `work`, say why if it fails, and show the result. */
async function perform(work) {
  try {
    await work();
  } catch (error) {
    toast(error.message, { failed: true });
  }
  await refreshAll({ own: true });
}

/**
 * Say what happened. One that has an undo, or tells of a failure, stays until it is closed.
 * `undone` is what to say after the undo.
 */
export function toast(text, { undo, undone = "Undone.", failed } = {}) {
  const close = () => put(toasts);
  async function takeBack() {
    await undo();
    toast(undone);
  }
  put(toasts, el("div.toast", { class: failed && "failed", role: failed && "alert" },
    el("span", text),
    undo && action("Undo", takeBack, { "aria-keyshortcuts": "u" }),
    el("button", { onclick: close, "aria-label": "Close" }, "×")));
  clearTimeout(timer);
  if (!undo && !failed) timer = setTimeout(close, TOAST_MS);
}

/** Ask before doing what cannot be undone. Resolves to whether the person agreed. */
export function confirmed(question, consequence, verb) {
  const answer = (value) => () => dialog.close(value);
  const dialog = el("dialog.card", { "aria-labelledby": "question", "aria-describedby": "consequence" },
    el("h2", { id: "question" }, question),
    el("p", { id: "consequence" }, consequence),
    el("div.buttons",
      el("button", { onclick: answer(""), autofocus: true }, "Cancel"),
      el("button.primary.danger", { onclick: answer("yes") }, verb)));
  document.body.append(dialog);
  dialog.showModal();
  // After the back button, the answer could apply to another namespace.
  addEventListener("hashchange", answer(""), { once: true });
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}
