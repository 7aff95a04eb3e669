import { element } from "./board.js";

const $ = (id) => document.getElementById(id);

// The token follows the # of the link, a part that browsers send to no server and no proxy.
async function get(route) {
  const response = await fetch(`api/admin/${route}`, { headers: { authorization: `Bearer ${location.hash.slice(1)}` } });
  if (!response.ok) throw new Error((await response.json()).message);
  $("trouble").hidden = true;
  return response;
}

function complain(error) {
  Object.assign($("trouble"), { hidden: false, textContent: error.message });
}

function fill(id, rows) {
  $(id).replaceChildren(
    ...rows.map((cells) => {
      const row = element("tr", "");
      row.append(...cells.map((cell) => element("td", "", cell ?? "")));
      return row;
    }),
  );
}

async function refresh() {
  const study = await (await get("progress")).json();
  const idle = (seconds) => (seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`);
  $("overview").hidden = false;
  $("name").textContent = `Study: ${study.name}`;
  fill("groups-table", study.groups.map((g) => [g.group, g.planned, g.joined, g.finished]));
  fill("people", study.participants.map((p) => [p.participant, p.group, p.outside_id, `${p.hands} of ${study.hands}`, p.code ? "" : idle(p.idle_seconds), p.code]));
}

async function download() {
  const href = URL.createObjectURL(await (await get("log.csv")).blob());
  Object.assign(element("a", ""), { href, download: "log.csv" }).click();
}

$("download").onclick = () => download().catch(complain);
refresh().catch(complain);
setInterval(() => refresh().catch(complain), 5000);
