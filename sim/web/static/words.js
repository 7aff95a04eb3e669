// The study's texts, which the server sends, in the participant's language.
export const PLACES = ["color", "target", "number", "down_color", "up", "down_number"];
export const PLAIN = "\uFE0E"; // after a suit, it keeps phones from drawing an emoji

let study;
let rules = null;
export let language;

export function useStudy(described) {
  study = described;
  language = study.language;
}

export function useLanguage(wanted) {
  if (Object.hasOwn(study.texts, wanted)) language = wanted;
}

export function useRules(inForce) {
  rules = inForce;
}

const texts = () => study.texts[language];
export const inPairs = () => study.pairs;
export const hasText = (key) => Object.hasOwn(texts(), key);
export const placeName = (place) => texts()[`place_${place}`];

export function text(key, blanks = {}) {
  const always = Object.fromEntries(PLACES.map((place) => [place, placeName(place)]));
  if (rules) {
    const [by_colour, by_number] = (rules.swap ? ["number", "color"] : ["color", "number"]).map(placeName);
    Object.assign(always, { goal: rules.goal + PLAIN, first: placeName(rules.first), by_colour, by_number });
  }
  return texts()[key].replace(/\{(\w+)\}/g, (_, name) => blanks[name] ?? always[name] ?? "…");
}

// A design gives one text for all languages, or one for each.
export const own = (given) => (given && typeof given === "object" ? (given[language] ?? Object.values(given)[0]) : given) ?? "";
export const number = (value) => String(value).replace(".", text("decimal_mark"));
export const money = (amount) => text("money", { amount: number(amount), currency: study.currency });
export const cardName = (card) => text(card[1] === "H" ? "card_hearts" : "card_clubs", { rank: card[0] });
