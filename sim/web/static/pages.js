// The screens that are only read: the first page, instructions and the last page.
import { draw, layOut } from "./board.js";
import { $, button, element } from "./dom.js";
import { PLACES, hasText, inPairs, money, number, own, text } from "./words.js";

const EXAMPLE = ["3H", "4C", "2H", "4H", "2C", "3C"];

const RULE_OF = { goal: "rule_goal", first: "rule_turns", open: "rule_turns", swap: "rule_target" };

export function rulesWithExample(rules, heading, changes = []) {
  const keys = ["rule_goal", `rule_turns${inPairs() ? "_pair" : ""}${rules.open ? "_open" : ""}`, "rule_exchange", "rule_target", "rule_direct"];
  const item = (key) => {
    if (!changes.some((change) => key.startsWith(RULE_OF[change]))) return element("li", "own-words", text(key));
    return element("li", "own-words changed", element("strong", "", `${text("new_rule")}: `), text(key));
  };
  const list = element("ol", "", ...keys.filter((key) => text(key)).map(item));
  const keyboard = element("p", "own-words keyboard", text("rule_keys"));
  const deal = rules.goal === "4♣" ? EXAMPLE.slice().reverse() : EXAMPLE;
  const inSight = (place) => rules.open || ["target", "up", rules.first].includes(place);
  const example = layOut(element("div", "board example"), "div");
  example.setAttribute("role", "img");
  example.setAttribute("aria-label", text("example"));
  draw(example, Object.fromEntries(PLACES.map((place, at) => [place, inSight(place) ? deal[at] : null])), rules.first);
  return element("div", "rules", element("div", "", element(heading, "", text("rules_title")), list, keyboard), example);
}

function groupPanel(group, isOpen, join) {
  const play = button("primary", text("play"), () => join(group));
  const panel = element("div", "group");
  panel.dataset.group = group?.toLowerCase() ?? "";
  if (group) {
    const ownKey = `group_${group.toLowerCase()}`;
    const name = hasText(ownKey) ? text(ownKey) : text("group", { name: group.toUpperCase() });
    panel.append(element("h2", "", name));
    play.setAttribute("aria-label", `${text("play")}: ${name}`);
  }
  panel.append(isOpen ? play : element("p", "", text("no_room")));
  return panel;
}

export function showWelcome(study, openGroups, join) {
  $("consent").hidden = !study.consent;
  $("consent-text").textContent = own(study.consent);
  $("rules").hidden = !study.rules;
  $("rules").replaceChildren(study.rules ? rulesWithExample(study.rules, "h2") : "");
  $("groups").replaceChildren(...(study.groups ?? [null]).map((group) => groupPanel(group, !group || openGroups.includes(group), join)));
}

function termsOf({ fee, per_hand, per_move, per_second, hand_seconds, study_minutes, wait_minutes, partner_seconds }) {
  const pay = (key, amount) => amount && text(key, { amount: money(amount) });
  return [
    pay("pay_fee", fee),
    pay(per_move || per_second ? "pay_hand" : "pay_hand_flat", per_hand),
    pay("pay_move", per_move),
    pay("pay_second", per_second),
    per_hand && inPairs() && text("pay_shared"),
    wait_minutes && text("wait_limit", { minutes: number(wait_minutes) }),
    partner_seconds && text("partner_limit", { seconds: number(partner_seconds) }),
    hand_seconds && text("hand_limit", { seconds: number(hand_seconds) }),
    study_minutes && text(inPairs() ? "study_limit_pair" : "study_limit", { minutes: number(study_minutes) }),
    (per_second || hand_seconds || study_minutes) && text("time_runs_on"),
  ].filter(Boolean);
}

export function showInstructions(node, view) {
  const paragraphs = [own(view.instructions), ...view.news.map((key) => text(key))].filter(Boolean);
  const terms = termsOf(view.terms).map((term) => element("li", "", term));
  node.replaceChildren(...paragraphs.map((words) => element("p", "own-words", words)));
  for (const change of view.changes ?? []) {
    node.append(element("p", "changed", text(change === "open" && !view.rules.open ? "change_covered" : `change_${change}`)));
  }
  if (terms.length) node.append(element("ul", "", ...terms));
  if (view.show_rules) node.append(rulesWithExample(view.rules, "h3", view.changes));
}

export function showBriefing(view) {
  $("briefing-title").textContent = text(view.title ?? "instructions_title");
  $("begin").textContent = text(view.button ?? "begin");
  showInstructions($("briefing-text"), view);
}

export function showLastPage(view, offersAnother) {
  $("farewell").textContent = text(view.status);
  const notes = [view.unrounded && text("rounded_up", { amount: money(view.unrounded) }), ...view.notes.map((key) => text(key))];
  $("last-notes").replaceChildren(...notes.filter(Boolean).map((note) => element("p", "", note)));
  $("code").textContent = view.code ?? "";
  $("code").hidden = $("code-title").hidden = !view.code;
  $("payment").hidden = !view.pay;
  $("payment").replaceChildren(...Object.entries(view.pay ?? {}).flatMap(([name, amount]) => [element("dt", name, text(name)), element("dd", name, money(amount))]));
  $("way-back").hidden = !view.way_back;
  if (view.way_back) Object.assign($("way-back"), { href: view.way_back.url, textContent: text(view.button, view.way_back) });
  $("another").hidden = !offersAnother;
}
