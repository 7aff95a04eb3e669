// One participant's game: show the screen that the server names, and send what they do.
import { animate } from "./board.js";
import { DOUBLE_CLICK_MS } from "./clicks.js";
import { ask, askOnce, busy, clearTrouble, errorText, isGone, lostAt, noteConnection, requests, sayTooQuick, trouble } from "./connection.js";
import { $ } from "./dom.js";
import { giveToTab, recall, remember } from "./games.js";
import { rulesWithExample, showBriefing, showLastPage } from "./pages.js";
import { answers, showQuestions, typed } from "./questions.js";
import { callInTitle, present, presentNotice } from "./screens.js";
import * as stopwatch from "./stopwatch.js";
import { say, showClocks, showTable, showWaitLeft } from "./table.js";
import { inPairs, language, placeName, text, useLanguage, useRules } from "./words.js";

const POLL_MS = 4000;
const WORTH_TELLING_MS = 2000; // of an absence; a reload takes less
const TELL_FOR_MS = 10000;
const now = () => Date.now(); // unlike performance.now(), it runs on through a reload and while a device sleeps

export let secret = null;
let view = null; // the server's last word
let heardAt = 0;
let polling = false;
let polledAt = 0;
let following = false;
let resumed = false;
let lastTry = {};

// Only this renews the time in which a reload counts as the same person's.
export function noteOwnStep(ofGame = secret) {
  remember(ofGame, { at: now() });
}

// A countdown stands still while the server is silent, since we cannot know that its time is running.
const sinceHeard = () => Math.max(0, (lostAt ?? now()) - heardAt);
const isOwnTurn = () => isPlaying() && !view.version;

export async function resume(game) {
  useLanguage(game.language);
  resumed = true;
  secret = game.secret;
  giveToTab(secret);
  if (game.pending) await send(game.pending); // made just before a reload, and perhaps never received
  else show(await ask("screen", secret));
}

export function begin(newSecret, answer) {
  resumed = answer.sequence > 0;
  secret = newSecret;
  giveToTab(secret);
  show(answer);
}

function show(answer) {
  if (isGone(answer)) {
    view = null;
    return presentNotice(() => errorText(answer.error));
  }
  if (answer.error) return trouble(answer.error);
  const isNew = answer.turn !== view?.turn;
  const wasPlaying = isPlaying();
  resumed ||= view?.screen === "paused";
  if (answer.screen !== view?.screen) trouble(null);
  // The last page may come after a long wait, and a reload just then must not lose its code.
  if (answer.screen === "finished" && view) noteOwnStep();
  [view, heardAt] = [answer, now()];
  useRules(view.rules);
  if (view.screen === "game") present("game", renderGame);
  else if (view.screen === "instructions") present("briefing", renderBriefing, isNew);
  else if (view.screen === "finished") present("finished", () => showLastPage(view, !recall(secret).inLink));
  else if (view.screen === "paused") present("paused", () => stopwatch.stop(secret));
  else if (view.screen === "ended") presentNotice(() => text("ended_title"));
  else if (["lobby", "wait"].includes(view.screen)) present("lobby", renderLobby);
  else present("questions", renderQuestions, isNew);
  callIfNeeded();
  if (!isPlaying()) $("rules-in-play").close();
  if (wasPlaying && view.ended) $("next").focus({ preventScroll: true });
  if (view.screen === "ended" && !document.hidden) poll();
  follow();
}

// In a pair, someone else may be waiting for a person who is looking at another tab.
function callIfNeeded() {
  const isNeeded = inPairs() && view && (view.is_called || (!view.version && !["paused", "finished"].includes(view.screen)));
  callInTitle(document.hidden && isNeeded);
}

export function noteVisibility() {
  if (!view) return;
  if (isOwnTurn()) stopwatch.tick(secret);
  callIfNeeded();
  // A page that closes is hidden first. With the delay, it does not report that it is still there.
  if (inPairs() || view.screen === "ended") setTimeout(poll, document.hidden ? 100 : 0);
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
    if (answer.version === view.version) {
      [view.time, heardAt] = [answer.time, now()];
      continue;
    }
    trouble(null); // a banner would cover whose turn it is
    show(answer);
    if (answer.error) break;
    if (view.moves > before.moves && view.partner_move !== "pass") animate($("board"), [before.position, view.partner_move], "exchange");
  }
  following = false;
}

function renderLobby() {
  $("lobby-title").textContent = text(`${view.screen}_title`);
  $("lobby-text").textContent = [view.was_unpaired && text("unpaired"), text(view.screen)].filter(Boolean).join(" ");
  showWaitLeft(view, sinceHeard());
}

function renderBriefing() {
  showBriefing(view);
  showWaitLeft(view, sinceHeard());
}

function renderGame() {
  showTable(view);
  showWaitLeft(view, sinceHeard());
  if (!view.ended) showClocks(view.time, sinceHeard());
  // A time starts when the board is shown, so it holds no wait for the server or a partner. It runs on through a reload.
  const board = `${view.turn}:${view.sequence}${view.place ? `:${view.moves}` : ""}`;
  if (isOwnTurn()) stopwatch.start(secret, board);
}

function renderQuestions() {
  const { draft } = recall(secret);
  showQuestions(view, draft?.screen === view.screen ? draft.typed : {});
}

export function keepDraft() {
  remember(secret, { draft: { screen: view.screen, typed: typed() } });
  noteOwnStep();
}

async function send(action) {
  remember(secret, { pending: action });
  const answer = await ask("act", secret, action);
  remember(secret, { pending: null });
  stopwatch.tick(secret); // an action that had to wait for the network may have cost pay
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
  noteOwnStep();
  await send({ sequence, turn, action, resumed, language, ...stopwatch.read(secret) });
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
  noteOwnStep();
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

export function noteOffline() {
  if (view && view.screen !== "finished") noteConnection(false);
}

function tellOfAbsence() {
  const ms = stopwatch.takeUntoldMs();
  if (ms < WORTH_TELLING_MS || !view.paid_by_time) return;
  trouble("absent", { seconds: Math.round(ms / 1000) });
  setTimeout(() => clearTrouble("absent"), TELL_FOR_MS); // it covers the hand's own message
}

// Pauses and time limits are the server's to announce.
export function watch() {
  if (!view || view.screen === "finished") return;
  if (isOwnTurn()) stopwatch.tick(secret);
  if (!busy && lostAt === null && view.screen === "game") tellOfAbsence(); // the sign for offline would replace it
  const isLate = showWaitLeft(view, sinceHeard());
  const isOverdue = (isPlaying() && showClocks(view.time, sinceHeard())) || isLate;
  if (following) return;
  const isUrgent = isOverdue || lostAt !== null || ["paused", "ended"].includes(view.screen);
  const sinceAsked = now() - Math.max(polledAt, isOverdue ? 0 : heardAt);
  if (sinceAsked >= (isUrgent ? 1000 : POLL_MS)) poll();
}

async function poll() {
  if (busy || polling || !view) return;
  const [before, shown] = [requests, view];
  polling = true;
  const answer = await askOnce("screen", secret);
  [polling, polledAt] = [false, now()];
  if (busy || requests !== before || view !== shown) return;
  noteConnection(Boolean(answer));
  if (!answer || (answer.error && !isGone(answer))) return;
  if (answer.screen !== view.screen || answer.turn !== view.turn) show(answer);
  else [view.time, heardAt] = [answer.time, now()];
}
