// The quiz and the questionnaire.
import { $, element } from "./dom.js";
import { showInstructions } from "./pages.js";
import { number, own, text } from "./words.js";

const LONGEST_ANSWER = 2000;
const fieldName = (at) => `answer-${at}`; // a question's own name could hide a property of the form

function options(question, at) {
  const points = () => Array.from({ length: question.high - question.low + 1 }, (_, step) => question.low + step);
  const pairs = question.choices?.map((choice, index) => [index + 1, own(choice)]) ?? points().map((point) => [point, point]);
  const labels = pairs.map(([value, words]) => {
    const input = Object.assign(element("input", ""), { type: "radio", name: fieldName(at), value });
    return element("label", "option", input, element("span", "own-words", words));
  });
  const ends = (question.labels ?? []).map((label, end) => element("span", "", `${end ? question.high : question.low}: ${own(label)}`));
  return [element("div", question.choices ? "choices" : "scale", ...labels), element("div", "ends", ...ends)];
}

function field(question, at) {
  const input = element(question.kind === "text" ? "textarea" : "input", "");
  Object.assign(input, { name: fieldName(at), maxLength: LONGEST_ANSWER });
  if (question.kind === "number" && question.low >= 0) input.inputMode = "decimal"; // that keypad has no minus
  input.setAttribute("aria-labelledby", `question-${at}`);
  return [input];
}

function block(question, at, view) {
  const legend = element("legend", "own-words", own(question.text), question.optional ? ` ${text("optional")}` : "");
  const fault = element("p", "fault", view.wrong?.includes(question.name) ? text("quiz_wrong") : "");
  const controls = question.choices || question.kind === "scale" ? options(question, at) : field(question, at);
  const fieldset = element("fieldset", "", legend, ...controls, fault);
  Object.assign(legend, { id: `question-${at}` });
  Object.assign(fault, { id: `fault-${at}` });
  fieldset.setAttribute("aria-describedby", fault.id);
  fieldset.dataset.question = question.name;
  return fieldset;
}

export const typed = () => Object.fromEntries(new FormData($("questions")));

export function showQuestions(view, draft) {
  const isQuiz = view.screen === "quiz";
  const notes = [view.out_of_time && text("out_of_time"), view.partner_gone && text("partner_gone"), view.wrong?.length && text("quiz_again"), view.attempts && text("quiz_attempt", view)];
  $("questions-title").textContent = text(`${view.screen}_title`);
  $("questions-note").textContent = notes.filter(Boolean).join(" ");
  $("read-again").hidden = !isQuiz;
  if (isQuiz) showInstructions($("read-again-text"), view);
  $("question-list").replaceChildren(...view.questions.map((question, at) => block(question, at, view)));
  for (const [name, value] of Object.entries(draft)) $("questions").elements[name].value = value;
}

// An answer and what is wrong with it, if anything.
function understood(question, given) {
  if (!given) return [null, question.optional ? "" : text("answer_needed")];
  if (question.kind === "text") return [given, ""];
  // 1,400 could be two numbers, so three digits count as decimals only after this language's mark.
  const mayBeThousands = /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(given) && !given.includes(text("decimal_mark"));
  if (!/^-?\d{1,14}([.,]\d+)?$/.test(given) || mayBeThousands) return [null, text("number_needed")];
  const value = Number(given.replace(",", "."));
  if (question.whole && !/^-?\d+$/.test(given)) return [null, text("whole_needed")];
  if (value < question.low) return [null, text("at_least", { low: number(question.low) })];
  if (value > question.high) return [null, text("at_most", { high: number(question.high) })];
  return [value, ""];
}

// Null, with the faults marked, if any question is still open.
export function answers(view) {
  const given = typed();
  const found = view.questions.map((question, at) => understood(question, given[fieldName(at)]?.trim()));
  found.forEach(([, fault], at) => ($(`fault-${at}`).textContent = fault));
  const open = found.findIndex(([, fault]) => fault);
  if (open < 0) return Object.fromEntries(view.questions.map((question, at) => [question.name, found[at][0]]));
  $("questions").querySelector(`[name=${fieldName(open)}]`).focus();
  return null;
}
