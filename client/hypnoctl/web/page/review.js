// The proposals that sleep leaves for a person to decide.

import { action, toast, toasts } from "./actions.js";
import { listing, savedAt, write } from "./api.js";
import { el } from "./dom.js";
import { capital, clip, day, percent, words } from "./format.js";
import { liveList } from "./live.js";
import { here, to } from "./route.js";
import { chip, empty, heading, meta, prose, tabs } from "./widgets.js";

const KEYS = { "j k": "next, previous", a: "approve", r: "reject", u: "undo an approval" };

export function review({ view = "" }) {
  const list = liveList({
    label: "Proposals",
    load: listing("Proposal/ListProposals", "proposals", { status: view }),
    row,
    none: view ? empty(`Nothing is ${view}`, "Decided proposals are kept here.")
      : empty("Nothing to review", "When ", el("a", { href: to("sleep") }, "sleep"), " is unsure, it asks here first."),
  });

  function onkeydown({ key, ctrlKey, metaKey, altKey, repeat }) {
    if (ctrlKey || metaKey || altKey) return;
    const cards = [...list.querySelectorAll("article")];
    const place = cards.findIndex((card) => card.contains(document.activeElement));
    if (key === "j" || key === "k") cards[Math.max(0, place + (key === "j" ? 1 : -1))]?.focus();
    else if (/^[aru]$/.test(key) && !repeat && !savedAt) {
      (key === "u" ? toasts : cards[place])?.querySelector(`[data-key=${key}]`)?.click();
    }
  }

  const screen = el("div.stack", { onkeydown },
    heading("Review", "Sleep changes nothing here until you approve it."),
    !savedAt && tabs("view", { "": "Waiting", approved: "Approved", rejected: "Rejected" }),
    el("p.keys.writes", Object.entries(KEYS).map(([keys, does]) =>
      el("span", keys.split(" ").map((key) => el("kbd", key)), ` ${does}`))),
    list);
  return screen;
}

function row(proposal) {
  const { id, status, evidence = [], draft } = proposal;
  const namespace = here().ns;
  const decide = (verdict) => write("Proposal/DecideProposal", { namespace, id, verdict: `VERDICT_${verdict}` });
  async function approve() {
    await decide("APPROVE");
    toast("Approved.", { undo: () => decide("REVERT") });
  }
  async function reject() {
    await decide("REJECT");
    toast("Rejected. It will not be proposed again.");
  }
  return el("article.row", { tabindex: 0, "aria-label": proposal.summary }, el("div.stack",
    meta(chip(words(proposal.kind), "kind"), `${percent(proposal.confidence)} sure`, day(proposal.createdAt)),
    el("strong", prose(proposal.summary)),
    evidence.length && el("div.sides", evidence.map((each) =>
      el("blockquote", prose(clip(each.text, 1200) || "This is gone since.")))),
    draft && [el("pre.card", draft.text), download(draft)],
    el("div.buttons",
      status === "pending" && [
        action("Approve", approve, { class: "primary", "data-key": "a" }),
        action("Reject", reject, { "data-key": "r" }),
      ],
      status === "approved" && action("Revert", () => decide("REVERT")))));
}

/** The page writes no file, so a draft is offered for saving. */
function download({ path, text, category }) {
  const href = `data:text/markdown;charset=utf-8,${encodeURIComponent(text.toWellFormed())}`;
  return meta(el("a", { href, download: path.split("/").pop() }, "Download"), `${capital(category)}, for ${path}`);
}
