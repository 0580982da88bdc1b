// Numbers, times and names as people read them.

import { el } from "./dom.js";

const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric" });
const MINUTE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const number = (value = 0) => Number(value).toLocaleString("en");
export const percent = (share = 0) => `${Math.round(100 * share)}%`;
export const words = (name = "") => name.replace(/^STATE_/, "").replaceAll("_", " ").toLowerCase();
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function count(value = 0, one, many = `${one}s`) {
  return `${number(value)} ${Number(value) === 1 ? one : many}`;
}

export function bytes(value = 0) {
  return value < 1e6 ? `${number(Math.round(value / 1e3))} kB` : `${number(Math.round(value / 1e6))} MB`;
}

export function day(at) {
  return at && el("time", { datetime: at, title: MINUTE.format(new Date(at)) }, DAY.format(new Date(at)));
}

export function minute(at) {
  return at && el("time", { datetime: at }, MINUTE.format(new Date(at)));
}

export function clip(text = "", length) {
  const characters = [...text.slice(0, 2 * length + 2)];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}
