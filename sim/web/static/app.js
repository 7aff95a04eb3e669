// From opening a link to having a game: an earlier one of this browser, or a new one.
import { layOut } from "./board.js";
import { dropDoubleClicks } from "./clicks.js";
import { alone, ask, errorText, sayTooQuick, trouble } from "./connection.js";
import { $, button } from "./dom.js";
import { forget, giveToTab, newSecret, openStorage, remember } from "./games.js";
import { distrustKeptPages, dropFromAddress, gameWithCode, markAddressStale, whoIsHere } from "./identity.js";
import { showWelcome } from "./pages.js";
import * as playing from "./playing.js";
import { present, presentNotice, redraw } from "./screens.js";
import { language, text, useLanguage, useRules, useStudy } from "./words.js";

const KEYS = { q: "color", w: "target", e: "number", a: "down_color", s: "up", d: "down_number", p: "pass" };

distrustKeptPages();
const address = new URLSearchParams(location.search);
const study = await ask("study");
const idInLink = study.id_parameters.map((name) => address.get(name)).find(Boolean) ?? null;
const codeInLink = study.roster ? address.get("code") : null;

// The person has just said that this game is theirs.
function claim(game) {
  playing.noteOwnStep(game.secret);
  return playing.resume(game);
}

async function join(link, group) {
  const secret = newSecret();
  // Stored first, so that the game is found again if the answer never comes.
  remember(secret, { id: link.code ?? idInLink, inLink: Boolean(idInLink && !link.code), language, at: Date.now() });
  giveToTab(secret);
  const answer = await ask("join", secret, { link, group, language, consent: $("agree").checked });
  if (!answer.error) return playing.begin(secret, answer);
  forget(secret);
  if (answer.error === "paused") return admit(link);
  if (answer.error === "closed") await admit(link);
  trouble(answer.error);
}

// The first page may have been left open while the code's owner began elsewhere. PLAY must not take their game.
async function joinAsNewcomer(link, group) {
  if (link.code && (await ask("link", null, { link })).resumes) return present("door", () => {});
  return join(link, group);
}

function welcome(link, openGroups) {
  const play = (group) => {
    if (!study.consent || $("agree").checked) return alone(() => joinAsNewcomer(link, group));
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
    const known = link.code && (await gameWithCode(link.code));
    return known ? claim(known) : join(link, null);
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

function offer(games) {
  const choice = (game) => {
    const time = game.at ? new Date(game.at).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" }) : "…";
    return button("primary", text("earlier_game", { time }), () => alone(() => claim(game)));
  };
  present("earlier", () => $("earlier-games").replaceChildren(...games.map(choice)));
}

async function findGame(wantsNew) {
  const { game, offered, isStale } = await whoIsHere({ id: idInLink, isCode: Boolean(codeInLink), prolificStudy: address.get("STUDY_ID"), wantsNew });
  if (isStale) {
    markAddressStale();
    return presentNotice(() => errorText("earlier_link"));
  }
  if (game) return playing.resume(game);
  return offered?.length ? offer(offered) : startAnew();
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
    const anew = new URL(location.href);
    anew.searchParams.set("new", "");
    location.replace(anew);
  };
  addEventListener("keydown", (event) => {
    if (document.body.dataset.screen !== "game" || $("rules-in-play").open) return;
    if (event.repeat && event.key !== "Tab") return event.preventDefault();
    const place = KEYS[event.key.toLowerCase()];
    if (place && !event.ctrlKey && !event.metaKey && !event.altKey) alone(() => playing.choose(place));
  });
  addEventListener("offline", playing.noteOffline);
  document.addEventListener("visibilitychange", playing.noteVisibility);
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
  // A code in the link counts like a typed one. Left in the address, it would let the next person in.
  if (codeInLink) dropFromAddress("code");
  const wantsNew = address.has("new");
  if (wantsNew) dropFromAddress("new"); // or a reload would start yet another participant
  await alone(() => findGame(wantsNew));
}

start();
