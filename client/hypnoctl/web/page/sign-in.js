// Trades the token for a cookie and a key. `hypnoctl ui` passes the token in the fragment.

import { MOON, el, icon } from "./dom.js";

const problem = el("p.problem", { role: "alert" });
const field = el("input", { id: "token", type: "password", autocomplete: "off", required: true });

async function signIn(token) {
  // A header cannot hold every character that may be pasted. Those of a token pass unchanged.
  const headers = { Authorization: `Bearer ${encodeURI(token.trim())}` };
  const response = await fetch("/sign-in", { method: "POST", headers }).catch(() => null);
  if (!response?.ok) {
    problem.textContent = response ? "That is not the token." : "The server does not answer.";
    return;
  }
  localStorage.setItem("key", (await response.json()).key);
  history.replaceState(null, "", `/${location.hash}`);
  location.reload();
}

function onsubmit(event) {
  event.preventDefault();
  signIn(field.value);
}

document.body.append(
  el("main.sign-in", el("form.card", { onsubmit },
    el("h1.brand", icon(MOON), "hypnod"),
    el("p", "Run ", el("code", "hypnoctl ui"), ", or paste the token from ",
      el("code", "serve.token"), " in hypnod's home."),
    el("label", { for: "token" }, "Token"),
    field,
    problem,
    el("button.primary", "Sign in"))),
);
field.focus();

const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  history.replaceState(null, "", location.pathname);
  signIn(given);
}
