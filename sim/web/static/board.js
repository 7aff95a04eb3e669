// Draws cards. It knows no rule: the server says what is in sight.
export const PLACES = {
  color: "Color",
  target: "Target",
  number: "Number",
  down_color: "DownColor",
  up: "Up",
  down_number: "DownNumber",
};

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function layOut(board, tag) {
  for (const [place, name] of Object.entries(PLACES)) {
    const slot = element(tag, "place");
    slot.dataset.place = place;
    slot.append(element("span", "card"), element("span", "name", name));
    board.append(slot);
  }
}

export function draw(board, cards, position, words) {
  for (const slot of board.children) {
    const place = slot.dataset.place;
    const card = cards[place];
    const suit = card?.[1] === "H" ? "♥\uFE0E" : "♣\uFE0E"; // the selector keeps phones from drawing emoji
    const face = slot.firstChild;
    face.className = `card ${card ? (card[1] === "H" ? "hearts" : "clubs") : "back"}`;
    face.replaceChildren();
    if (card) {
      face.append(element("span", "corner", card[0] + suit), element("span", "pip", card[0] + suit), element("span", "corner far", card[0] + suit));
    }
    slot.classList.toggle("active", place === position);
    slot.ariaLabel = [PLACES[place], card ? words.card(card) : words.covered, place === position && words.active].filter(Boolean).join(", ");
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
