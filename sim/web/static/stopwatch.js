// How long a board has been shown, and for how much of that time the page was hidden, closed or offline.
// It is kept in the browser's storage, so it runs on through a reload.
import { lostAt } from "./connection.js";
import { recall, remember } from "./games.js";

const SAVE_EVERY_MS = 1000;
const LONGEST_GAP_MS = 3000; // a page that has not run for this long was frozen, or its device was asleep

let wasPresent = false; // a page that has just loaded was not there before
let untoldMs = 0;

const isPresent = () => !document.hidden && lostAt === null;

// `board` names what is shown, so that drawing it again starts nothing.
export function start(secret, board) {
  if (recall(secret).clock?.board === board) return;
  remember(secret, { clock: { board, at: Date.now() } });
  wasPresent = isPresent();
}

export function stop(secret) {
  remember(secret, { clock: null });
}

// Call this often, and whenever the page is hidden or shown. Only a page that is in sight writes, so a second tab
// in the background adds nothing.
export function tick(secret) {
  const { clock } = recall(secret);
  const hasChanged = wasPresent !== isPresent();
  const wasAway = !wasPresent;
  wasPresent = isPresent();
  if (!clock || (wasAway && !hasChanged)) return;
  const { countedAt = clock.at, away = 0 } = clock;
  const gap = Math.max(0, Date.now() - countedAt);
  if (!hasChanged && gap < SAVE_EVERY_MS) return;
  const missed = wasAway || gap > LONGEST_GAP_MS ? gap : 0;
  untoldMs += missed;
  remember(secret, { clock: { ...clock, countedAt: Date.now(), away: away + missed } });
}

export function read(secret) {
  tick(secret);
  const { at = Date.now(), countedAt = at, away = 0 } = recall(secret).clock ?? {};
  const stillAway = wasPresent ? 0 : Date.now() - countedAt;
  return { rt_ms: Math.max(0, Date.now() - at), away_ms: Math.max(0, away + stillAway) };
}

// The absences that have ended since this was last asked.
export function takeUntoldMs() {
  const ms = untoldMs;
  untoldMs = 0;
  return ms;
}
