// One participant's game: show the screen that the server names, and send what they do.
import { animate } from "./board.js";
import { DOUBLE_CLICK_MS } from "./clicks.js";
import { ask, askOnce, busy, errorText, requests, sayTooQuick, trouble } from "./connection.js";
import { $ } from "./dom.js";
import { giveToTab, recall, remember } from "./games.js";
import { rulesWithExample, showInstructions, showLastPage } from "./pages.js";
import { answers, showQuestions, typed } from "./questions.js";
import { present, presentNotice } from "./screens.js";
import { say, showClocks, showTable, showWaitLeft } from "./table.js";
import { language, placeName, text, useLanguage, useRules } from "./words.js";

const POLL_MS = 4000;
const now = () => Date.now(); // unlike performance.now(), it runs on through a reload and while a device sleeps

export let secret = null;
let view = null; // the server's last word
let heardAt = 0;
let polling = false;
let polledAt = 0;
let following = false;
let resumed = false;
let lastTry = {};

export async function resume(game, answer) {
  useLanguage(game.language);
  resumed = true;
  secret = game.secret;
  giveToTab(secret);
  if (game.pending) await send(game.pending); // made just before a reload, and perhaps never received
  else show(answer);
}

export function begin(newSecret, answer) {
  resumed = answer.sequence > 0;
  secret = newSecret;
  giveToTab(secret);
  show(answer);
}

function show(answer) {
  if (answer.error === "unknown") {
    view = null;
    return presentNotice(() => errorText("unknown"));
  }
  if (answer.error) return trouble(answer.error);
  const isNew = answer.turn !== view?.turn;
  const wasPlaying = isPlaying();
  resumed ||= view?.screen === "paused";
  if (answer.screen !== view?.screen) trouble(null);
  [view, heardAt] = [answer, now()];
  useRules(view.rules);
  if (view.screen === "game") present("game", renderGame);
  else if (view.screen === "instructions") present("briefing", () => showInstructions($("briefing-text"), view), isNew);
  else if (view.screen === "finished") present("finished", () => showLastPage(view, !recall(secret).inLink));
  else if (view.screen === "paused") present("paused", () => remember(secret, { clock: null }));
  else if (["lobby", "wait"].includes(view.screen)) present("lobby", renderLobby);
  else present("questions", renderQuestions, isNew);
  remember(secret, { at: now() });
  if (!isPlaying()) $("rules-in-play").close();
  if (wasPlaying && view.ended) $("next").focus({ preventScroll: true });
  follow();
}

// A screen has a version while it waits for a partner. The server answers as soon as there is a newer one.
// No timer drives this, because browsers slow those down in a tab that is not in front.
async function follow() {
  if (following) return;
  following = true;
  while (view?.version) {
    const before = view;
    const answer = await ask("wait", secret, { version: view.version });
    if (view !== before) continue;
    if (answer.version === view.version) [view.time, heardAt] = [answer.time, now()];
    else show(answer);
    if (answer.error) break;
    if (view.moves > before.moves && view.partner_move !== "pass") animate($("board"), [before.position, view.partner_move], "exchange");
  }
  following = false;
}

function renderLobby() {
  $("lobby-title").textContent = text(`${view.screen}_title`);
  $("lobby-text").textContent = text(view.screen);
  showWaitLeft(view, now() - heardAt);
}

function renderGame() {
  showTable(view);
  showWaitLeft(view, now() - heardAt);
  if (!view.ended) showClocks(view.time, now() - heardAt);
  // A time starts when the board is shown, so it holds no wait for the server or a partner. It runs on through a reload.
  const board = `${view.turn}:${view.sequence}${view.place ? `:${view.moves}` : ""}`;
  if (recall(secret).clock?.board !== board) remember(secret, { clock: { board, at: now() } });
}

function renderQuestions() {
  const { draft } = recall(secret);
  showQuestions(view, draft?.screen === view.screen ? draft.typed : {});
}

export function keepDraft() {
  remember(secret, { draft: { screen: view.screen, typed: typed() } });
}

async function send(action) {
  remember(secret, { pending: action });
  const answer = await ask("act", secret, action);
  remember(secret, { pending: null });
  if (!answer.error) {
    resumed = !view;
    return show(answer);
  }
  show(await ask("screen", secret));
  if (view && view.screen !== "paused") trouble(answer.error === "invalid" ? "invalid" : "stale");
}

export const isPlaying = () => view?.screen === "game" && !view.ended;

export async function choose(place, byPointer = false) {
  if (!isPlaying()) return;
  if (view.version) return say(text("not_your_turn"), "refused");
  const { position, sequence, turn } = view;
  const at = now();
  if (byPointer && place === lastTry.place && at - lastTry.at < DOUBLE_CLICK_MS) return place === "pass" && sayTooQuick();
  const seen = Boolean(view.cards[position]);
  if (place === position && seen) return;
  if (place !== position && !seen) return say(text("look_first", { place: placeName(position) }), "hint");
  const action = place === position ? "peek" : ["color", "number"].includes(place) ? "direct" : place;
  lastTry = { place, at };
  await send({ sequence, turn, action, resumed, language, rt_ms: Math.max(0, at - (recall(secret).clock?.at ?? at)) });
  if (view?.screen !== "game") return;
  if (action !== "pass" && view.sequence === sequence + 1) {
    animate($("board"), [position, place], action === "peek" ? "turn" : view.refused ? "refusal" : "exchange");
  }
}

// They open only once the server has logged it. The hand's time runs on.
export async function openRules() {
  const answer = await ask("rules", secret, { number: view.readings });
  show(answer);
  if (answer.error || !isPlaying()) return;
  $("rules-in-play-text").replaceChildren(rulesWithExample(view.rules, "h2"));
  $("rules-in-play").showModal();
  $("rules-in-play").scrollTop = 0;
}

export async function goOn(given = {}) {
  const answer = await ask("submit", secret, { turn: view.turn, answers: given });
  if (!answer.error && answer.screen !== view.screen) remember(secret, { draft: null });
  lastTry = {};
  show(answer.error === "paused" ? await ask("screen", secret) : answer);
  if (isPlaying()) $("board").querySelector(view.place ? `[data-place=${view.place}]` : ".active").focus({ preventScroll: true });
}

export async function sendAnswers() {
  const given = answers(view);
  if (given) await goOn(given);
}

// Pauses and time limits are the server's to announce.
export async function watch() {
  if (!view || view.screen === "finished") return;
  const isOverdue = isPlaying() && showClocks(view.time, now() - heardAt);
  showWaitLeft(view, now() - heardAt);
  if (following) return;
  const interval = isOverdue || view.screen === "paused" ? 1000 : POLL_MS;
  if (busy || polling || now() - Math.max(polledAt, isOverdue ? 0 : heardAt) < interval) return;
  const before = requests;
  polling = true;
  const answer = await askOnce("screen", secret);
  [polling, polledAt] = [false, now()];
  if (!answer || busy || requests !== before || (answer.error && answer.error !== "unknown")) return;
  if (answer.screen !== view.screen || answer.turn !== view.turn) show(answer);
  else [view.time, heardAt] = [answer.time, now()];
}
