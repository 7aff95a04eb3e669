// Draws cards. It knows no rule: the server says what is in sight.
import { element } from "./dom.js";
import { PLACES, PLAIN, cardName, placeName, text } from "./words.js";

export function layOut(board, tag) {
  for (const place of PLACES) {
    const slot = element(tag, "place", element("span", "card"), element("span", "name"));
    slot.dataset.place = place;
    board.append(slot);
  }
  return board;
}

export function draw(board, cards, position, own = null) {
  for (const slot of board.children) {
    const [face, name] = slot.children;
    const place = slot.dataset.place;
    const card = cards[place];
    const sign = card && card[0] + (card[1] === "H" ? "♥" : "♣") + PLAIN;
    face.className = `card ${card ? (card[1] === "H" ? "hearts" : "clubs") : "back"}`;
    face.replaceChildren(...(card ? ["corner", "pip", "corner far"] : []).map((part) => element("span", part, sign)));
    name.textContent = place === own ? text("your_place", { place: placeName(place) }) : placeName(place);
    slot.classList.toggle("active", place === position);
    slot.classList.toggle("partners", place === position && Boolean(own) && place !== own);
    const said = [name.textContent, card ? cardName(card) : text("covered"), place === position && text("active")];
    if (slot.tagName === "BUTTON") slot.setAttribute("aria-label", said.filter(Boolean).join(", "));
  }
}

export function animate(board, places, kind) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const [first, second] = places.map((place) => board.querySelector(`[data-place=${place}] .card`));
  if (kind === "exchange") {
    const [here, there] = [first, second].map((card) => card.getBoundingClientRect());
    const from = (sign) => [{ translate: `${sign * (there.x - here.x)}px ${sign * (there.y - here.y)}px` }, { translate: "0 0" }];
    first.animate(from(1), { duration: 180, easing: "ease-out" });
    second.animate(from(-1), { duration: 180, easing: "ease-out" });
  } else if (kind === "refusal") {
    second.animate([0, -6, 6, -3, 0].map((x) => ({ translate: `${x}px 0` })), 220);
  } else {
    first.animate([{ scale: "0.2 1" }, { scale: "1 1" }], 110);
  }
}
