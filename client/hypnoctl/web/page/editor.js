// Writing and correcting text in place. What was typed outlives a failure, and a change of screen.

import { el, put } from "./dom.js";
import { refreshAll } from "./live.js";
import { here } from "./route.js";
import { prose } from "./widgets.js";

/** Unsaved texts, each with the record that it started from. */
const drafts = new Map();
const keyOf = (id) => `${here().ns} ${id}`;

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/** Drop what was typed for a record that is gone. */
export const dropDraft = (id) => drafts.delete(keyOf(id));

/**
 * A button that opens an editor in the place of `over`, an element.
 * `save(text, base, requestId)` stores the text if the record still is `base`. If someone else changed it
 * first, `reload()` gives their version, which is shown and becomes the base of a second try.
 */
export function editButton(name, { label, over, base = {}, save, reload, fields, style = "" }) {
  const key = keyOf(base.id ?? label);
  const button = el("button.writes", { type: "button", class: style, onclick: open }, name);

  function open() {
    if (button.hidden) return;
    let from = drafts.get(key)?.from ?? base;
    // Saving the same again after a lost reply must not add it twice.
    let requestId = crypto.randomUUID();
    const renew = () => (requestId = crypto.randomUUID());
    const problem = el("div.problem", { role: "alert" });
    const submit = el("button.primary", "Save");
    const area = el("textarea", { "aria-label": label, placeholder: label, dir: "auto", required: true, oninput: keep });
    const form = el("form.editor", { onsubmit, onkeydown, oninput: renew }, area, problem,
      el("div.buttons", submit, el("button", { type: "button", onclick: close }, "Cancel"), fields));
    area.value = drafts.get(key)?.text ?? base.text ?? "";
    over.after(form);
    over.hidden = button.hidden = true;
    area.focus();

    function keep() {
      drafts.set(key, { text: area.value, from });
    }

    function close() {
      drafts.delete(key);
      form.remove();
      over.hidden = button.hidden = false;
      button.focus();
      refreshAll({ own: true });
    }

    function onkeydown(event) {
      if (event.key === "Escape" && !drafts.has(key)) close();
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    }

    async function onsubmit(event) {
      event.preventDefault();
      if (submit.ariaBusy) return;
      submit.ariaBusy = "true";
      try {
        await save(area.value, from, requestId);
        close();
      } catch (error) {
        const theirs = error.code === "aborted" && (await reload?.().catch(() => null));
        if (theirs) {
          from = theirs;
          renew();
          submit.textContent = "Save mine instead";
          put(problem, el("p", "This was changed while you were editing. It now says:"),
            el("blockquote", prose(theirs.text)));
        } else {
          put(problem, `Not saved. ${error.message} Your text is kept.`);
        }
        keep();
      }
      submit.ariaBusy = null;
    }
  }

  if (drafts.has(key)) setTimeout(() => over.isConnected && open());
  return button;
}
