// From opening a link to having a game: an earlier one of this browser, or a new one.
import { layOut } from "./board.js";
import { dropDoubleClicks } from "./clicks.js";
import { alone, ask, errorText, sayTooQuick, trouble } from "./connection.js";
import { $, button } from "./dom.js";
import { allGames, forget, giveToTab, newSecret, openStorage, remember, secretOfTab } from "./games.js";
import { showWelcome } from "./pages.js";
import * as playing from "./playing.js";
import { present, presentNotice, redraw } from "./screens.js";
import { language, text, useLanguage, useRules, useStudy } from "./words.js";

const KEYS = { q: "color", w: "target", e: "number", a: "down_color", s: "up", d: "down_number", p: "pass" };
const SAME_PERSON_MS = 120000; // a reload after longer than this may be the next person's
const MOST_OFFERED = 5;

const address = new URLSearchParams(location.search);
const study = await ask("study");
const idInLink = study.id_parameters.map((name) => address.get(name)).find(Boolean) ?? null;

const plainId = (id) => id?.replace(/\s/g, "").toLowerCase() ?? null;
const plainCode = (code) => plainId(code)?.replaceAll("-", "");

async function join(link, group) {
  const secret = newSecret();
  // Stored first, so that the game is found again if the answer never comes.
  remember(secret, { id: idInLink ?? link.code ?? null, inLink: Boolean(idInLink), language, at: Date.now() });
  giveToTab(secret);
  const answer = await ask("join", secret, { link, group, language, consent: $("agree").checked });
  if (!answer.error) return playing.begin(secret, answer);
  forget(secret);
  if (answer.error === "paused") return admit(link);
  if (answer.error === "closed") await admit(link);
  trouble(answer.error);
}

function welcome(link, openGroups) {
  const play = (group) => {
    if (!study.consent || $("agree").checked) return alone(() => join(link, group));
    trouble("consent");
    $("agree").focus();
  };
  useRules(study.rules);
  present("welcome", () => showWelcome(study, openGroups, play));
}

// The link is checked before anyone is asked to consent.
async function admit(link) {
  const answer = await ask("link", null, { link });
  if (answer.resumes) {
    // Another tab may hold this game, and a new secret would throw it out.
    const [known] = await stillKnown(allGames().filter((game) => link.code && plainCode(game.id) === plainCode(link.code)));
    return known && !known.view.id_freed ? playing.resume(known.game, known.view) : join(link, null);
  }
  if (!answer.error) return welcome(link, answer.open_groups);
  if (answer.error === "code") {
    present("door", () => {});
    return trouble("code");
  }
  presentNotice(() => errorText(answer.error));
  if (answer.error === "paused") setTimeout(() => admit(link), 3000);
}

async function startAnew() {
  giveToTab(null);
  if (study.roster && !idInLink) return present("door", () => {});
  const names = [...study.id_parameters, "STUDY_ID", "SESSION_ID"].filter((name) => address.has(name));
  await admit(Object.fromEntries(names.map((name) => [name, address.get(name).slice(0, 100)])));
}

// Those of `games` that the server still knows, each with its screen.
async function stillKnown(games) {
  const known = [];
  for (const game of games) {
    const view = await ask("screen", game.secret);
    if (view.error === "unknown") forget(game.secret);
    else known.push({ game, view });
  }
  return known;
}

function offer(known) {
  const choice = ({ game }) => {
    const time = game.at ? new Date(game.at).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" }) : "…";
    return button("primary", text("earlier_game", { time }), () => alone(async () => playing.resume(game, await ask("screen", game.secret))));
  };
  present("earlier", () => $("earlier-games").replaceChildren(...known.map(choice)));
}

async function findGame(wantsNew) {
  if (idInLink) {
    const known = await stillKnown(allGames().filter((game) => plainId(game.id) === plainId(idInLink)));
    const found = known.find(({ view }) => !view.id_freed);
    return found ? playing.resume(found.game, found.view) : startAnew();
  }
  const mayBeOurs = (game) => !game.id || (game.secret === secretOfTab() && !game.inLink);
  const known = wantsNew ? [] : await stillKnown(allGames().filter(mayBeOurs).slice(0, MOST_OFFERED));
  const ofTab = known.find(({ game }) => game.secret === secretOfTab());
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  // On a shared computer, whoever has a code shows it again. A payment and its code are offered to nobody.
  const isOver = ({ view }) => view.screen === "finished";
  const isSamePerson = ofTab && isReload && Date.now() - ofTab.game.at < SAME_PERSON_MS;
  if (isSamePerson && !(ofTab.game.id && isOver(ofTab))) return playing.resume(ofTab.game, ofTab.view);
  const offered = known.filter((one) => !one.game.id && !(isOver(one) && one.view.pay));
  return offered.length ? offer(offered) : startAnew();
}

function languageButton(code) {
  const choose = () => {
    useLanguage(code);
    if (playing.secret) remember(playing.secret, { language });
    trouble(null);
    redraw();
  };
  return Object.assign(button("quiet", study.texts[code].language_name, choose), { lang: code, hidden: true });
}

function onSubmit(form, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    alone(work);
  };
}

function listen() {
  dropDoubleClicks((target) => target === $("pass") && playing.isPlaying() && sayTooQuick());
  const onPlace = (place) => (event) => alone(() => playing.choose(place, event.detail > 0));
  for (const slot of layOut($("board"), "button").children) slot.onclick = onPlace(slot.dataset.place);
  $("language").append(...Object.keys(study.texts).map(languageButton));
  $("pass").onclick = onPlace("pass");
  $("show-rules").onclick = () => alone(playing.openRules);
  $("next").onclick = $("begin").onclick = () => alone(playing.goOn);
  $("anew").onclick = () => alone(startAnew);
  $("agree").onchange = () => trouble(null);
  $("questions").oninput = playing.keepDraft;
  onSubmit($("questions"), playing.sendAnswers);
  onSubmit($("door"), () => ($("roster-code").value.trim() ? admit({ code: $("roster-code").value }) : trouble("code")));
  $("another").onclick = () => {
    if (!confirm(text("sure"))) return;
    forget(playing.secret);
    address.set("new", "");
    location.replace(`?${address}`);
  };
  addEventListener("keydown", (event) => {
    if (document.body.dataset.screen !== "game" || $("rules-in-play").open) return;
    if (event.repeat && event.key !== "Tab") return event.preventDefault();
    const place = KEYS[event.key.toLowerCase()];
    if (place && !event.ctrlKey && !event.metaKey && !event.altKey) alone(() => playing.choose(place));
  });
  setInterval(playing.watch, 200);
}

async function start() {
  useStudy(study);
  useLanguage(address.get("lang"));
  listen();
  try {
    openStorage(study.id);
  } catch {
    return presentNotice(() => errorText("storage"));
  }
  const wantsNew = address.has("new");
  address.delete("new");
  if (wantsNew) history.replaceState(null, "", `?${address}`); // or a reload would start yet another participant
  await alone(() => findGame(wantsNew));
}

start();
