// One screen at a time, which is drawn again when the language changes.
import { $ } from "./dom.js";
import { language, text } from "./words.js";

let current = null;
let isCalling = false;

export function present(id, render, isNew = false) {
  const moves = isNew || id !== current?.id;
  current = { id, render };
  redraw();
  if (!moves) return;
  scrollTo(0, 0);
  // A screen reader starts here, and a second Enter presses nothing.
  const heading = [...$(id).querySelectorAll("h2")].find((node) => node.offsetParent);
  heading?.setAttribute("tabindex", "-1");
  heading?.focus({ preventScroll: true });
}

export function presentNotice(words) {
  present("notice", () => ($("notice-text").textContent = words()));
}

function showTitle() {
  document.title = text(isCalling ? "call_back" : "title");
}

export function callInTitle(calls) {
  isCalling = Boolean(calls);
  showTitle();
}

export function redraw() {
  document.documentElement.lang = language;
  showTitle();
  document.body.dataset.screen = current.id;
  for (const node of document.querySelectorAll("[data-text]")) node.textContent = text(node.dataset.text);
  for (const node of $("language").children) node.hidden = node.lang === language;
  for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== current.id;
  const home = current.id === "game" ? $("signs") : document.querySelector("main");
  if ($("banners").parentNode !== home) home.prepend($("banners"));
  current.render();
}
