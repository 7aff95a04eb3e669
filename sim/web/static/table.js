// The screen of play.
import { draw } from "./board.js";
import { $, write } from "./dom.js";
import { cardName, money, own, placeName, text } from "./words.js";

const WARN_SECONDS = 60;

export function say(words, kind = "") {
  Object.assign($("message"), { textContent: words, className: kind });
}

function ending(view) {
  if (view.ended !== "solved") return text(view.ended === "time" ? "time_up" : "limit");
  const solved = text(view.moves === 1 ? "solved_in_one" : "solved", view);
  return view.earned ? `${solved} ${text("earned", { amount: money(view.earned) })}` : solved;
}

function refusal({ refused, rules }) {
  if (refused === "direct") return text("refused_direct");
  return text((refused === "color") !== rules.swap ? "refused_colour" : "refused_number");
}

function partnersMove({ partner_move: move }) {
  if (!move) return "";
  return move === "pass" ? text("partner_passed") : text("partner_exchanged", { place: placeName(move) });
}

export function showTable(view) {
  const card = view.cards[view.position];
  const place = placeName(view.position);
  draw($("board"), view.cards, view.position, view.place);
  $("goal").textContent = text("goal");
  $("hand").textContent = text(view.practice ? "practice_hand" : "hand", view);
  $("moves").textContent = text("moves", view);
  $("total").textContent = view.total ? text("total", { amount: money(view.total) }) : "";
  $("reminder").textContent = [own(view.instructions), own(view.phase_instructions)].filter(Boolean).join("\n");
  Object.assign($("progress"), { max: view.hands, value: view.hand - (view.ended ? 0 : 1) });
  $("pass").hidden = Boolean(view.ended);
  $("pass").setAttribute("aria-disabled", Boolean(view.version));
  $("partner").hidden = !view.place;
  write($("partner-move"), partnersMove(view));
  $("next").hidden = !view.ended;
  $("show-rules").hidden = view.readings === undefined || Boolean(view.ended);
  if (view.ended) say(ending(view), "ended");
  else if (view.refused) say(refusal(view), "refused");
  else if (view.place) say(view.version ? text("partners_turn") : text("your_turn", { card: cardName(card) }), view.version ? "" : "hint");
  else say(card ? text("choose", { place, card: cardName(card) }) : text("look", { place }));
}

const minutesAndSeconds = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

function lateKey(view) {
  if (view.version) return "partner_late";
  return view.screen === "game" && !view.ended ? "you_are_late" : "go_on_soon";
}

// The limit of a wait. Within a pair it shows only towards the end, so that it hurries nobody.
// Returns whether it has been reached by now.
export function showWaitLeft(view, passed) {
  const seconds = Math.max(0, Math.ceil((view.time?.wait_left_ms - passed) / 1000));
  const time = minutesAndSeconds(seconds);
  write($("wait-left"), text("time_left", { time }));
  const warning = seconds <= WARN_SECONDS ? text(lateKey(view), { time }) : "";
  write($("partner-clock"), warning);
  write($("briefing-clock"), warning);
  return seconds === 0;
}

// `time` is the server's, from `passed` ms ago. Returns whether a limit has been reached by now.
export function showClocks(time, passed) {
  const left = [time?.left_ms, time?.study_left_ms].map((ms) => (ms == null ? null : Math.max(0, Math.ceil((ms - passed) / 1000))));
  const clock = (key, seconds) => (time?.shown && seconds !== null ? text(key, { time: minutesAndSeconds(seconds) }) : "");
  write($("clock"), left[0] === null ? clock("time_used", Math.floor((time?.used_ms + passed) / 1000)) : clock("time_left", left[0]));
  write($("study-clock"), clock("study_time_left", left[1]));
  return left.includes(0);
}
