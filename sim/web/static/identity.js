// Who is at this browser? The table of that name in docs/reference/server.md is the rule, and this file follows it.
import { ask, isGone } from "./connection.js";
import { allGames, forget, giveToTab, linkOfTab, noteLinkOfTab, secretOfTab } from "./games.js";

const SAME_PERSON_MS = 120000; // since their own last step; after that, it may be the next person who reloads
const MOST_OFFERED = 5;
const STALE = "earlier-link";

const plainId = (id) => id?.replace(/\s/g, "").toLowerCase() ?? null;
const plainCode = (code) => plainId(code)?.replaceAll("-", "");

// By a reload, by Back or Forward, or with a restored tab. Nobody has opened a link.
const hasComeBack = () => ["reload", "back_forward"].includes(performance.getEntriesByType("navigation")[0]?.type);

export function dropFromAddress(...names) {
  const address = new URL(location.href);
  for (const name of names) address.searchParams.delete(name);
  history.replaceState(null, "", address);
}

// The address loses the id of the person before. It keeps a mark, or a reload would take it for a link without an id.
export function markAddressStale() {
  const address = new URL(location.href);
  const language = address.searchParams.get("lang");
  address.search = new URLSearchParams({ [STALE]: "", ...(language && { lang: language }) });
  history.replaceState(null, "", address);
}

// Those of `games` that the server still knows. A glance changes nothing, so nobody is matched or timed out by it.
async function stillKnown(games) {
  const known = [];
  for (const game of games) {
    const glance = await ask("glance", game.secret);
    if (isGone(glance)) forget(game.secret);
    else known.push({ ...game, ...glance });
  }
  return known;
}

async function gameWith(isWanted) {
  const known = await stillKnown(allGames().filter((game) => isWanted(game.id)));
  return known.find((game) => !game.id_freed);
}

export const gameWithCode = (code) => gameWith((id) => plainCode(id) === plainCode(code));

// A game from another study on Prolific is not this link's. The server then refuses the link, and notes it.
async function gameOfLink(id, prolificStudy) {
  const game = await gameWith((own) => plainId(own) === plainId(id));
  const isOfAnother = game?.recruiter_study && prolificStudy && plainId(game.recruiter_study) !== plainId(prolificStudy);
  return isOfAnother ? undefined : game;
}

async function gameJustInHand() {
  const isFresh = (game) => game.secret === secretOfTab() && !game.inLink && Date.now() - game.at < SAME_PERSON_MS;
  const [game] = await stillKnown(allGames().filter(isFresh));
  const needsCodeAgain = game?.id && game.is_over;
  return needsCodeAgain ? undefined : game;
}

async function gamesToOffer() {
  const known = await stillKnown(allGames().filter((game) => !game.id).slice(0, MOST_OFFERED));
  return known.filter((game) => !(game.is_over && game.is_paid));
}

// Gives the `game` to go on with, or the games that are `offered`, or says that the link `isStale`.
// If it gives none of these, the person starts at the first page.
export async function whoIsHere({ id, isCode, prolificStudy, wantsNew }) {
  if (!id && new URLSearchParams(location.search).has(STALE)) return { isStale: true };
  if (!hasComeBack()) {
    giveToTab(null);
    noteLinkOfTab(plainId(id) ?? "");
  }
  if (id) {
    if (linkOfTab() !== null && linkOfTab() !== plainId(id)) return { isStale: true };
    return isCode ? {} : { game: await gameOfLink(id, prolificStudy) };
  }
  if (wantsNew) return {};
  const game = await gameJustInHand();
  return game ? { game } : { offered: await gamesToOffer() };
}

// A browser may keep a whole page for Back and Forward. That page must ask anew who is there.
export function distrustKeptPages() {
  addEventListener("pagehide", (event) => (document.body.hidden = event.persisted));
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
