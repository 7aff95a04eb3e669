import { PLACES, animate, draw, element, layOut } from "./board.js";
import { WORDS } from "./words.js";

const KEYS = { q: "color", w: "target", e: "number", a: "down_color", s: "up", d: "down_number", p: "pass" };
const EXAMPLE = { color: "3H", target: "4C", up: "2C" };
const DOUBLE_CLICK_MS = 400;

const $ = (id) => document.getElementById(id);
const link = new URLSearchParams(location.search);
const now = () => performance.timeOrigin + performance.now();

let study;
let view = null; // the server's last word; null before joining
let language = link.get("lang") === "it" ? "it" : "en";
let busy = false;
let resumed = true;
let lastTry = {};

const words = () => WORDS[language];
const inLanguage = (text) => (typeof text === "object" && text ? (text[language] ?? Object.values(text)[0]) : text) ?? "";

// Shared by all tabs: the secret, the language, whether the instructions were read, and the clock.
const storageKey = () => `ttt:${study.id}:${link.get("id") ?? ""}`;
const recall = () => JSON.parse(localStorage.getItem(storageKey()) ?? "{}");
const remember = (more) => localStorage.setItem(storageKey(), JSON.stringify({ ...recall(), ...more }));

function trouble(code) {
  $("trouble").hidden = !code;
  $("trouble").textContent = code ? (words().errors[code] ?? words().errors.invalid) : "";
}

// Every request is safe to repeat, so it is repeated until the server answers.
async function ask(route, body) {
  for (let wait = 250; ; wait = Math.min(2 * wait, 3000)) {
    try {
      const response = await fetch(`api/${route}`, {
        method: body ? "POST" : "GET",
        headers: { "content-type": "application/json", authorization: `Bearer ${study ? recall().secret : ""}` },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(10000),
      });
      if (response.status !== 429 && response.status < 500) {
        const answer = await response.json();
        trouble(null);
        return answer;
      }
    } catch {
      // Reported just below, like a busy server.
    }
    trouble("offline");
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

async function alone(work) {
  if (busy) return;
  $("game").ariaBusy = busy = true;
  try {
    await work();
  } finally {
    $("game").ariaBusy = busy = false;
  }
}

function screen() {
  if (!view) return "welcome";
  if (view.code) return "finished";
  return view.instructions && view.sequence === 0 && !recall().briefed ? "briefing" : "game";
}

function render() {
  const shown = screen();
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-text]")) node.textContent = words()[node.dataset.text];
  for (const id of ["welcome", "briefing", "game", "finished"]) $(id).hidden = id !== shown;
  $("language").textContent = words().otherLanguage;
  // In play the rules are out of sight, unless a group's instructions repeat them.
  $("rules").hidden = shown !== "welcome";
  if (shown === "welcome") renderWelcome();
  if (shown === "game") renderGame();
  $("briefing-text").textContent = $("reminder").textContent = inLanguage(view?.instructions);
  $("code").textContent = view?.code ?? "";
  $("another").hidden = link.has("id");
}

function renderWelcome() {
  $("consent").hidden = !study.consent;
  $("consent-text").textContent = inLanguage(study.consent);
  $("rule-list").replaceChildren(...words().rules(PLACES[study.first]).map((rule) => element("li", "", rule)));
  $("example").ariaLabel = words().example;
  draw($("example"), study.first === "color" ? EXAMPLE : { ...EXAMPLE, color: null, number: EXAMPLE.color }, study.first, words());
  $("groups").replaceChildren(
    ...(study.groups ?? [null]).map((group) => {
      const panel = element("section", "group");
      const button = element("button", "primary", words().play);
      panel.dataset.group = group?.toLowerCase() ?? "";
      button.onclick = () => alone(() => join(group));
      if (group) {
        panel.append(element("h2", "", words().group(group)));
        button.ariaLabel = `${words().play}: ${words().group(group)}`;
      }
      panel.append(button);
      return panel;
    }),
  );
}

function renderGame() {
  const card = view.cards[view.position];
  const place = PLACES[view.position];
  draw($("board"), view.cards, view.position, words());
  $("hand").textContent = words().hand(view.hand, view.hands);
  $("moves").textContent = words().moves(view.moves);
  Object.assign($("progress"), { max: view.hands, value: view.hand - (view.ended ? 0 : 1) });
  $("pass").hidden = Boolean(view.ended);
  $("next").hidden = !view.ended;
  if (view.ended) say(view.ended === "solved" ? words().solved(view.moves) : words().limit, "ended");
  else if (view.refused) say(words().refused[view.refused], "refused");
  else say(card ? words().choose(place, words().card(card)) : words().look(place));
  // The clock starts with a new deal, and runs on through a reload.
  if (!view.ended && recall().clock?.sequence !== view.sequence) remember({ clock: { sequence: view.sequence, at: now() } });
}

function say(text, kind = "") {
  Object.assign($("message"), { textContent: text, className: kind });
}

function show(answer) {
  if (answer.error) return trouble(answer.error);
  view = answer;
  render();
}

async function join(group) {
  if (study.consent && !$("agree").checked) return trouble("consent");
  const random = [...crypto.getRandomValues(new Uint8Array(24))].map((byte) => byte.toString(16).padStart(2, "0"));
  remember({ secret: recall().secret ?? random.join("") });
  resumed = false;
  show(await ask("join", { group, outside_id: link.get("id") || null, language, consent: $("agree").checked }));
  scrollTo(0, 0);
}

async function choose(place) {
  if (screen() !== "game" || view.ended) return;
  const { position, sequence } = view;
  const at = now();
  if (place === lastTry.place && at - lastTry.at < DOUBLE_CLICK_MS) return;
  const seen = Boolean(view.cards[position]);
  if (place === position && seen) return;
  if (place !== position && !seen) return say(words().lookFirst(PLACES[position]), "hint");
  const action = place === position ? "peek" : ["color", "number"].includes(place) ? "direct" : place;
  const rt_ms = Math.max(0, Math.round(at - (recall().clock?.at ?? at)));
  lastTry = { place, at };
  const answer = await ask("act", { sequence, action, rt_ms, resumed });
  if (answer.error) {
    show(await ask("state"));
    return trouble(answer.error === "look" ? "stale" : answer.error);
  }
  resumed = false;
  if (answer.sequence === sequence + 1 && answer.hand === view.hand && !answer.ended) {
    remember({ clock: { sequence: answer.sequence, at } });
  }
  show(answer);
  if (answer.ended) $("next").focus();
  if (action !== "pass" && !answer.code) {
    animate($("board"), [position, place], action === "peek" ? "turn" : answer.refused ? "refusal" : "exchange");
  }
}

function listen() {
  for (const slot of $("board").children) slot.onclick = () => alone(() => choose(slot.dataset.place));
  $("pass").onclick = () => alone(() => choose("pass"));
  $("next").onclick = () =>
    alone(async () => {
      lastTry = {};
      show(await ask("state"));
      $("board").querySelector(".active")?.focus({ preventScroll: true });
    });
  $("begin").onclick = () => {
    remember({ briefed: true });
    render();
  };
  $("language").onclick = () => {
    remember({ language: (language = language === "en" ? "it" : "en") });
    trouble(null);
    render();
  };
  $("another").onclick = () => {
    if (!confirm(words().sure)) return;
    localStorage.removeItem(storageKey());
    location.reload();
  };
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key !== "Tab") return event.preventDefault();
    const place = KEYS[event.key.toLowerCase()];
    if (place && !event.ctrlKey && !event.metaKey && !event.altKey) alone(() => choose(place));
  });
}

async function start() {
  layOut($("board"), "button");
  layOut($("example"), "div");
  study = await ask("study");
  try {
    if (link.has("new")) {
      localStorage.removeItem(storageKey());
      link.delete("new");
      history.replaceState(null, "", `?${link}`); // or a reload would start yet another participant
    }
    remember({});
  } catch {
    return trouble("noStorage");
  }
  language = recall().language ?? (link.has("lang") ? language : study.language);
  const state = recall().secret ? await ask("state") : null;
  view = state?.error ? null : state;
  listen();
  render();
}

start();
