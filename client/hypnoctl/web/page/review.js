// The proposals that sleep leaves for a person to decide.

import { action, toast } from "./actions.js";
import { listing, savedAt, write } from "./api.js";
import { el } from "./dom.js";
import { capital, clip, day, percent, words } from "./format.js";
import { liveList } from "./live.js";
import { here, to } from "./route.js";
import { chip, code, empty, heading, meta, prose, tabs } from "./widgets.js";

const KEYS = { "j k": "next, previous", a: "approve", r: "reject", u: "undo an approval" };

export function review({ view = "" }) {
  const list = liveList({
    label: "Proposals",
    load: listing("Proposal/ListProposals", "proposals", { status: view }),
    row,
    none: view ? empty(`Nothing is ${view}`, "Decided proposals are kept here.")
      : empty("Nothing to review", "When ", el("a", { href: to("sleep") }, "sleep"), " is unsure, it asks here first."),
  });

  const current = () => document.activeElement.closest("article");

  function move(step) {
    const cards = [...list.querySelectorAll("article")];
    cards[Math.max(0, cards.indexOf(current()) + step)]?.focus();
  }

  function press({ key, repeat }) {
    if (!repeat && !savedAt) current()?.querySelector(`[aria-keyshortcuts=${key}]`)?.click();
  }

  const screen = el("div.stack",
    heading("Review", "Sleep changes nothing here until you approve it."),
    !savedAt && tabs("view", { "": "Waiting", approved: "Approved", rejected: "Rejected", reverted: "Reverted" }),
    el("p.keys.writes", Object.entries(KEYS).map(([keys, does]) =>
      el("span", keys.split(" ").map((key) => el("kbd", key)), ` ${does}`))),
    list);
  screen.keys = { j: () => move(1), k: () => move(-1), a: press, r: press };
  return screen;
}

function row(proposal) {
  const { id, status, evidence = [], draft } = proposal;
  const namespace = here().ns;
  const decide = (verdict) => write("Proposal/DecideProposal", { namespace, id, verdict: `VERDICT_${verdict}` });
  async function approve() {
    await decide("APPROVE");
    toast("Approved.", { undo: () => decide("REVERT"), undone: "Undone. It will not be proposed again." });
  }
  async function reject() {
    await decide("REJECT");
    toast("Rejected. It will not be proposed again.");
  }
  return el("article.row", { tabindex: 0, "aria-label": proposal.summary }, el("div.stack",
    meta(chip(words(proposal.kind), "kind"), `${percent(proposal.confidence)} sure`, day(proposal.createdAt)),
    el("strong", prose(proposal.summary)),
    evidence.length && el("div.sides", evidence.map((each, place) =>
      el("blockquote", evidence.length === 2 && meta(["First", "Second"][place]),
        prose(clip(each.text, 1200) || "This is gone since.")))),
    draft && [el("pre.card", draft.text), download(draft)],
    status === "pending" && consequence(proposal),
    el("div.buttons",
      status === "pending" && [
        action("Approve", approve, { class: "primary", "aria-keyshortcuts": "a" }),
        action("Reject", reject, { "aria-keyshortcuts": "r" }),
      ],
      status === "approved" && action("Revert", () => decide("REVERT")))));
}

/** What approving does. A draft's own action is to write its file, which only a client in the project can. */
function consequence({ id, kind, action: effect, draft }) {
  return el("p.quiet.prose", el("strong", "If approved: "), kind !== "draft" && `${effect} `, draft && [
    "This page writes no file. Download it, or approve with ", code(`hypnoctl proposals approve ${id}`), " in the project.",
  ]);
}

/** The page writes no file, so a draft is offered for saving. */
function download({ path, text, category }) {
  const href = `data:text/markdown;charset=utf-8,${encodeURIComponent(text.toWellFormed())}`;
  return meta(el("a", { href, download: path.split("/").pop() }, "Download"), `${capital(category)}, for ${path}`);
}
