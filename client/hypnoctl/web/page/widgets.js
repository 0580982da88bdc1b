// The small parts that the screens share.

import { el } from "./dom.js";
import { changed, here } from "./route.js";

export const heading = (title, about, ...tools) =>
  el("header.heading",
    el("h1", { tabindex: -1 }, title), el("div.buttons", tools), el("p.quiet", about));

export const section = (title, ...content) => el("section", el("h2", title), content);
export const chip = (text, tone = "") => text && el("span.chip", { class: tone }, text);
export const prose = (text) => el("p.prose", { dir: "auto" }, text);
export const code = (text) => el("code", text);
export const empty = (title, ...next) => el("div.empty", el("strong", title), el("p", next));

/** Text exactly as an agent gets it. A line that wraps is indented. */
export const verbatim = (text) =>
  el("pre.card.verbatim", text.split(/(?<=\n)/).map((line) => el("span", { dir: "auto" }, line)));

/** A line of small details. */
export const meta = (...parts) =>
  el("div.meta", parts.flat().filter(Boolean).map((part) => el("span", part)));

/** Names and values. Those without a value are left out. */
export const properties = (pairs) =>
  el("dl", Object.entries(pairs).map(([name, value]) => value && [el("dt", name), el("dd", value)]));

/** Large figures with their labels. */
export const figures = (pairs) =>
  el("dl.figures", Object.entries(pairs).map(([name, value]) =>
    el("div.card", el("dt", name), el("dd", value))));

export const table = (columns, rows) =>
  el("div.card.table", { tabindex: 0 }, el("table",
    el("thead", el("tr", columns.map((name) => el("th", { scope: "col" }, name)))),
    el("tbody", rows.map((row) => el("tr", row.map((cell) => el("td", cell)))))));

/** Links that set one parameter of the address. The first is for when it has no value. */
export function tabs(param, labels) {
  return el("nav.tabs", { "aria-label": "Views" }, Object.entries(labels).map(([value, label]) =>
    el("a", {
      href: changed({ [param]: value, id: "" }),
      "aria-current": (here()[param] ?? "") === value && "page",
    }, label)));
}

/** A choice among {value: label}. A value that is not among them is added. */
export function select(labels, value = "", attributes = {}) {
  const node = el("select", attributes, Object.entries({ ...labels, [value]: labels[value] ?? value })
    .map(([each, label]) => el("option", { value: each }, label)));
  node.value = value;
  return node;
}

export const labelled = (label, control) => el("label.field", el("span", label), control);
