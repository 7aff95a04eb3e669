// Talking to the server, and showing that we wait for it.
import { $ } from "./dom.js";
import { hasText, language, text } from "./words.js";

const SIGN_AFTER_MS = 300;
let dropped = false;
export let busy = false;
export let lostAt = null; // since when the server has not answered
export let requests = 0; // so far; an answer to a poll is out of date if this has grown meanwhile

export function trouble(code, blanks) {
  $("trouble").hidden = !code;
  $("trouble").dataset.code = code ?? "";
  if (!language) $("trouble").textContent = "The server is not answering. Il server non risponde.";
  else $("trouble").textContent = code ? errorText(code, blanks) : "";
}

export function clearTrouble(code) {
  if ($("trouble").dataset.code === code) trouble(null);
}

export function noteConnection(isAnswered) {
  lostAt = isAnswered ? null : (lostAt ?? Date.now());
  if (isAnswered) clearTrouble("offline");
  else trouble("offline");
}

// While a request is out, its answer would wipe the sign.
export function sayTooQuick() {
  if (busy) dropped = true;
  else trouble("too_quick");
}

export const errorText = (code, blanks) => text(hasText(`error_${code}`) ? `error_${code}` : "error_invalid", blanks);

// The server has no game with this secret any more.
export const isGone = (answer) => ["unknown", "erased"].includes(answer.error);

// Null if the server gave no answer, or asked us to come again.
export async function askOnce(route, secret, body) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), 10000);
  try {
    const response = await fetch(`api/${route}`, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", authorization: `Bearer ${secret ?? ""}`, "x-page": document.hidden ? "hidden" : "shown" },
      body: JSON.stringify(body),
      signal: limit.signal,
    });
    return response.status === 429 || response.status >= 500 ? null : await response.json();
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

// Every request is safe to repeat, so it is repeated until the server answers.
export async function ask(route, secret, body) {
  requests += 1;
  if (lostAt === null && route !== "wait") trouble(null); // the person has moved on from whatever it said
  for (let wait = 250; ; wait = Math.min(2 * wait, 3000)) {
    const answer = await askOnce(route, secret, body);
    noteConnection(Boolean(answer));
    if (answer) return answer;
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

function showWaiting(shown) {
  Object.assign($("waiting"), { hidden: !shown, textContent: shown ? text("waiting") : "" });
  document.body.classList.toggle("waits", shown);
}

function setBusy(now) {
  busy = now;
  for (const screen of document.querySelectorAll(".screen")) screen.setAttribute("aria-busy", now);
}

// One thing at a time. A click meanwhile is not kept for later, since it was meant for the old board.
export async function alone(work) {
  if (busy) {
    dropped = true;
    return showWaiting(true);
  }
  dropped = false;
  setBusy(true);
  const timer = setTimeout(() => showWaiting(true), SIGN_AFTER_MS);
  try {
    await work();
  } finally {
    clearTimeout(timer);
    showWaiting(false);
    setBusy(false);
    if (dropped && document.body.dataset.screen === "game" && $("trouble").hidden) trouble("too_quick");
  }
}
