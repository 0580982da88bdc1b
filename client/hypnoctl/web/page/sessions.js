// Sessions: what was decided, what went wrong, and what was said.

import { action, confirmed } from "./actions.js";
import { listing, read, savedAt, write } from "./api.js";
import { el } from "./dom.js";
import { minute, number, percent } from "./format.js";
import { liveList, livePanel } from "./live.js";
import { turn } from "./memory.js";
import { changed, go, to } from "./route.js";
import { split } from "./split.js";
import { chip, code, empty, heading, meta, prose, section, table } from "./widgets.js";

export function sessions() {
  return split({
    noun: "Session",
    top: [
      heading("Sessions", "What agents worked on, and where they stopped."),
      livePanel(() => read("Analytics/CompareModels"), models),
    ],
    list: (params, onShow) => liveList({
      label: "Sessions",
      load: listing("Session/ListSessions", "sessions"),
      row: (session) => el("div.row", el("div",
        el("a.opens.prose", { href: "#", dir: "auto" }, title(session)), about(session))),
      none: empty("No sessions yet", "Run ", code("hypnoctl setup"), " to record new ones, or ",
        code("hypnoctl import --agents"), " to bring in past ones."),
      onShow,
    }),
    detail: (id) => el("div.stack",
      livePanel(() => read("Session/GetSession", { id }), ({ session }) =>
        (session ? detail(session) : empty("This session is gone", "It was erased, or is in another namespace."))),
      section("Messages", liveList({
        label: "Messages",
        load: listing("SessionMemory/ListMessages", "messages", { session: id }),
        row: (message) => turn(message, to("memories", { id: message.id })),
        none: el("p.quiet", savedAt ? "This copy has none of its messages." : "None were stored."),
      }))),
  });
}

const title = (session) => session.title || session.id;

const about = (session) =>
  meta(chip(session.status, "kind"), session.agent, session.branch && code(session.branch), session.model,
    minute(session.startedAt));

function models({ models: all = [] }) {
  const share = (value) => (value === undefined ? "–" : percent(value));
  return all.length > 1 && el("details", el("summary", "Compare models"),
    table(["Model", "Sessions", "Score", "Compliance", "Tests passed"], all.map((each) =>
      [each.model, number(each.sessions), share(each.score), share(each.compliance), share(each.passRate)])));
}

function detail(session) {
  const { decisions = [], errors = [], files = [], completed = [] } = session.work ?? {};
  const list = (name, items, show) =>
    items?.length && section(name, el("ul.bullets", items.map((item) => el("li", show(item)))));
  async function remove() {
    const consequence = "Its messages and observations go too, with the facts drawn only from them. There is no undo.";
    if (await confirmed("Erase this session for good?", consequence, "Erase")) {
      await write("Session/DeleteSession", { id: session.id });
      go(changed({ id: "" }), { replace: true });
    }
  }
  return [
    about(session),
    el("h2.large.prose", { dir: "auto" }, title(session)),
    el("div.buttons", action("Erase", remove, { class: "danger" }),
      session.parent && el("a", { href: changed({ id: session.parent }) }, "The session before")),
    list("Left to do", session.pending, prose),
    list("Done", completed, prose),
    list("Decisions", decisions, (each) => [prose(each.text), meta(each.reasoning)]),
    list("Errors", errors, (each) => [el("pre.error", each.error), meta(each.fix && `Fixed by: ${each.fix}`)]),
    list("Files", files, code),
  ];
}
