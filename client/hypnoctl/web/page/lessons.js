// Errors that agents met, and the fixes that were tried.

import { action, confirmed } from "./actions.js";
import { listing, write } from "./api.js";
import { el } from "./dom.js";
import { clip, count, day } from "./format.js";
import { liveList } from "./live.js";
import { chip, code, empty, heading, meta, prose } from "./widgets.js";

export function lessons() {
  return el("div.stack",
    heading("Lessons", "Errors that agents met, and what fixed them. An agent is told when it meets one again."),
    liveList({
      label: "Lessons",
      load: listing("Lesson/ListLessons", "lessons"),
      row,
      none: empty("No lessons yet", "Coding agents record them once you run ", code("hypnoctl setup"), "."),
    }));
}

function row({ id, error, errorType, frequency, lastSeen, fixes = [] }) {
  const remove = (name, what, request, text) => action(name, async () => {
    if (await confirmed(`Remove ${what}?`, "Agents will no longer be told of it. There is no undo.", "Remove")) {
      await write("Lesson/DeleteLesson", { id, ...request });
    }
  }, { "aria-label": `${name}: ${clip(text, 60)}` });
  return el("div.row",
    el("div",
      el("pre.error", clip(error, 800)),
      meta(chip(errorType, "kind"), `seen ${count(frequency, "time")}`, day(lastSeen),
        chip(!fixes.some((fix) => Number(fix.successes)) && "no known fix", "warm")),
      el("ul.nested", fixes.map((fix) => el("li", el("div.row",
        el("div", prose(fix.text), meta(
          chip(Number(fix.successes) && `worked ${count(fix.successes, "time")}`, "good"),
          chip(Number(fix.failures) && `failed ${count(fix.failures, "time")}`, "bad"))),
        el("div.buttons.small", remove("Remove the fix", "this fix", { fix: fix.text }, fix.text))))))),
    el("div.buttons.small", remove("Remove the lesson", "this lesson and its fixes", {}, error)));
}
