import { dropDoubleClicks } from "./clicks.js";
import { $, button, element, write } from "./dom.js";

const CHANGES = {
  mark_test: ["Test run", (person) => person.status !== "test"],
  unmark_test: ["Not a test", (person) => person.status === "test"],
  let_resume: ["Let resume", (person) => holdsId(person) && !person.may_resume, "The next browser that opens their link takes over this game."],
  free_id: ["Free id", (person) => holdsId(person), "Their link will start a new game. This one stays in the data. On Prolific, all their games in one study earn one fee."],
  reseat: ["Reseat", (person) => person.can_reseat],
  release: ["Release", (person) => person.can_release, "They stop waiting for a partner, and go to the last page with any fee."],
  erase: ["Erase", () => true, "Their moves, answers, ids, code and payment are deleted for good. Note what you owe them first."],
};
const NO_ANSWER = "The server is not answering. Check that `ttt serve` is still running.";

let study = null;
let asked = 0;

const holdsId = (person) => person.outside_id && !person.id_freed;

function complain(message, ofRefresh) {
  Object.assign($("trouble"), { hidden: !message, textContent: message });
  $("trouble").dataset.ofRefresh = ofRefresh;
}

function clear() {
  study = null;
  asked += 1;
  $("overview").hidden = true;
  for (const id of ["people", "groups-table", "codes", "name", "said", "bonuses"]) $(id).replaceChildren();
}

// The token follows the # of the link, a part that browsers send to no server and no proxy.
async function request(route, body) {
  const headers = { authorization: `Bearer ${location.hash.slice(1)}`, "content-type": "application/json" };
  const response = await fetch(`api/admin/${route}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) }).catch(() => null);
  if (response?.ok) return response;
  if (response?.status === 401) clear();
  const refusal = await response?.json().catch(() => null);
  throw new Error(refusal?.message ?? NO_ANSWER + (study ? " What you see may be out of date." : ""));
}

// Rows are changed in place, so that a selection or the focus in them survives.
function fill(id, rows, finish = () => {}) {
  const names = rows.map(([name]) => name);
  for (const row of [...$(id).rows]) if (!names.includes(row.cells[0].textContent)) row.remove();
  rows.forEach((cells, at) => {
    const row = $(id).rows[at] ?? $(id).insertRow();
    cells.forEach((cell, column) => write(row.cells[column] ?? row.insertCell(), String(cell ?? "")));
    finish(row, at);
  });
}

function confirmChange(participant, change) {
  const [label, , warning] = CHANGES[change];
  const { effects } = study.participants.find((person) => person.participant === participant);
  const warnings = [warning, effects[change]].filter(Boolean);
  if (!warnings.length || confirm([`${label}: ${participant}?`, ...warnings].join("\n"))) update("participant", { participant, change });
}

function reseat(participant) {
  const typed = prompt(`With which seat shall ${participant} play? It must have no neighbour, and be unused or in the same group.`)?.trim();
  if (!typed) return;
  if (/^[1-9]\d{0,5}$/.test(typed)) update("participant", { participant, change: "reseat", seat: Number(typed) });
  else complain("Nobody was reseated. Enter the number of a seat, such as 5.", false);
}

function changeButton(participant, change) {
  const [label] = CHANGES[change];
  const made = button("quiet", label, () => (change === "reseat" ? reseat(participant) : confirmChange(participant, change)));
  made.setAttribute("aria-label", `${label}: ${participant}`);
  made.dataset.change = change;
  return made;
}

function finishRow(row, at) {
  const person = study.participants[at];
  if (!row.querySelector("button")) row.append(element("td", "changes", ...Object.keys(CHANGES).map((change) => changeButton(person.participant, change))));
  for (const made of row.querySelectorAll("button")) made.hidden = person.status === "erased" || !CHANGES[made.dataset.change][1](person);
  row.classList.toggle("stuck", Boolean(person.stuck));
}

// The same as on the payment sheet.
function paymentOf({ payment, earnings, note, code }) {
  if (payment) return [`${payment} ${study.currency}`, note].filter(Boolean).join("\n");
  return earnings && !code ? `${earnings} ${study.currency} earned so far` : "";
}

function bonusButton(prolificStudy) {
  const words = `Download the bonuses ${prolificStudy ? `of Prolific's study ${prolificStudy}` : "of those without a STUDY_ID"}`;
  const file = `prolific-bonus${prolificStudy && "-"}${prolificStudy}.txt`;
  return button("quiet", words, () => download(`prolific-bonus.txt?prolific_study=${prolificStudy}`, file));
}

function idOf({ outside_id, id_freed, may_resume, refused_study }) {
  if (!outside_id) return "";
  const id = outside_id + (id_freed ? " (freed)" : may_resume ? " (may resume)" : "");
  return refused_study ? `${id}\nTurned away from Prolific's study ${refused_study}` : id;
}

function cellsOf(person) {
  const idle = person.idle_seconds < 120 ? `${person.idle_seconds} s` : `${Math.round(person.idle_seconds / 60)} min`;
  const where = person.ended_unseen ? `${person.where}; has ended, but they have not seen the last page` : person.where;
  const status = person.status === "unfinished" ? where : person.status.replace("_", " ").replace("erased", "withdrawn, erased");
  return [
    person.participant,
    person.pair ? `${person.group}, ${person.pair}, ${person.place}` : person.group,
    [person.sitting, person.seat && `seat ${person.seat}`].filter(Boolean).join(", "),
    idOf(person),
    person.stuck ? `${status}; stuck: ${person.stuck}` : status,
    `${person.hands} of ${study.hands}`,
    person.where && idle,
    [person.code, person.prolific_code && `On Prolific: ${person.prolific_code}`].filter(Boolean).join("\n"),
    paymentOf(person),
  ];
}

function render(before) {
  const stuck = study.participants.filter((person) => person.stuck).length;
  $("overview").hidden = false;
  write($("name"), `Study: ${study.name}${study.paused ? " (paused)" : ""}`);
  write($("pause"), study.paused ? "Let the study go on" : "Pause the study");
  write($("people-title"), `Participants: ${study.participants.length}${stuck ? `, of whom ${stuck} may be stuck` : ""}`);
  write($("pairs"), study.pairs ? `Pairs formed: ${study.pairs.formed}. People who are waiting for a partner: ${study.pairs.waiting}.` : "");
  write($("group-heading"), study.pairs ? "Group, pair, place" : "Group");
  if (study.said) Object.assign($("said"), { textContent: study.said, hidden: false });
  write($("bots"), study.bots ? `${study.bots} synthetic players of a rehearsal are kept apart, and not counted here.` : "");
  if (before?.sitting !== study.sitting) $("sitting").value = study.sitting ?? "";
  $("held").hidden = !study.places_held;
  if (JSON.stringify(before?.bonus_studies) !== JSON.stringify(study.bonus_studies)) $("bonuses").replaceChildren(...study.bonus_studies.map(bonusButton));
  $("roster").hidden = !study.unused_codes;
  write($("roster-title"), `Unused codes: ${study.unused_codes?.length}`);
  write($("codes"), study.unused_codes?.map((code) => (study.seats ? `${study.seats[code]}:${code}` : code)).join(" ") ?? "");
  $("seats").hidden = !study.seats;
  const held = (group) => (study.places_held ? [study.places_held[group]] : []);
  fill("groups-table", study.groups.map(({ group, planned, joined, finished, withdrawn }) => [group, planned, joined, finished, withdrawn, ...held(group)]));
  fill("people", study.participants.map(cellsOf), finishRow);
}

async function update(route, body) {
  const number = (asked += 1);
  try {
    if (body) $("said").hidden = true; // it was about an earlier change
    const answer = await (await request(route, body)).json();
    if (number !== asked && !answer.said) return;
    const before = study;
    study = answer;
    render(before);
    if (body || $("trouble").dataset.ofRefresh === "true") complain("", false); // a failed change stays in sight
  } catch (error) {
    complain(error.message, !body);
  }
}

async function download(route, file = route) {
  try {
    const href = URL.createObjectURL(await (await request(route)).blob());
    Object.assign(element("a", ""), { href, download: file }).click();
  } catch (error) {
    complain(error.message, false);
  }
}

for (const made of document.querySelectorAll("[data-file]")) made.onclick = () => download(made.dataset.file);
dropDoubleClicks(() => {}); // the second click would land on the button that undoes the first
$("pause").onclick = () => update("pause", { paused: !study.paused });
$("more-codes").onclick = () => update("roster", { count: 20 });
$("sitting-form").onsubmit = (event) => {
  event.preventDefault();
  update("sitting", { name: $("sitting").value });
};
addEventListener("hashchange", () => {
  clear();
  update("progress");
});
update("progress");
setInterval(() => update("progress"), 3000);
