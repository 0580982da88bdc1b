// Keeps the screen in step with the daemon, and says when that is away.

import { watch } from "./api.js";
import { el, put } from "./dom.js";
import { refreshAll } from "./live.js";
import { code } from "./widgets.js";

const RETRY_MS = 1000;
// However fast agents write, the page reads again at most this often.
const REFRESH_MS = 400;
// Some changes have no event, such as the end of a dry run or of the embedding backlog.
const UNPROMPTED_MS = 3000;

export const banner = el("div.banner", { role: "alert" });

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let stream;
let isStale = false;
let isRefreshing = false;
let trouble = "";

/** Follow the current namespace instead of the last one. */
export async function follow() {
  stream?.abort();
  const { signal } = (stream = new AbortController());
  // A browser has six connections to a server, and each tab that follows holds one.
  if (document.hidden) return;
  while (!signal.aborted) {
    const error = await watch(changed, signal).catch((caught) => caught);
    if (signal.aborted) return;
    tell(error?.code ?? "unreachable", error?.message);
    await pause(RETRY_MS);
  }
}

async function changed() {
  tell("");
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    await refreshAll();
    await pause(REFRESH_MS);
  }
  isRefreshing = false;
}

function tell(cause, message) {
  if (cause === trouble) return;
  trouble = cause;
  const signIn = el("a", { href: `/sign-in${location.hash}`, target: "_blank" }, "Sign in again");
  put(banner, cause && el("p", {
    unavailable: [el("strong", "The daemon is away. "), "Start it with ", code("hypnod"), ", and this page carries on."],
    unreachable: [el("strong", "The page's server is away. "), "Start it with ", code("hypnoctl ui"), "."],
    unauthenticated: [el("strong", "The server has restarted. "), signIn, ", and this page carries on."],
  }[cause] ?? message));
}

document.addEventListener("visibilitychange", () => stream && follow());
setInterval(() => {
  const isWatched = /^#\/(sleep|health)/.test(location.hash);
  if (stream && isWatched && !trouble && !document.hidden) changed();
}, UNPROMPTED_MS);
