// The games that this browser knows. Each has its own entry, so nothing done to one can touch another.
let study;

const keyOf = (secret) => `ttt-game:${study}:${secret}`;
const read = (key) => JSON.parse(localStorage.getItem(key) ?? "{}");
const keysFrom = (start) => Object.keys(localStorage).filter((key) => key.startsWith(start));
const firstReleaseKeys = () => keysFrom(`ttt:${study}:`); // these end with the link's id

// Throws where storage is blocked.
export function openStorage(studyId) {
  study = studyId;
  sessionStorage.setItem("ttt", "");
  localStorage.setItem("ttt", "");
  for (const key of firstReleaseKeys()) {
    const { secret, language, clock } = read(key);
    if (secret && !recall(secret).secret) remember(secret, { id: key.split(":")[2] || null, language, at: clock?.at });
  }
}

export const recall = (secret) => read(keyOf(secret));

export function remember(secret, more) {
  localStorage.setItem(keyOf(secret), JSON.stringify({ ...recall(secret), secret, ...more }));
}

export function forget(secret) {
  localStorage.removeItem(keyOf(secret));
  for (const key of firstReleaseKeys()) if (read(key).secret === secret) localStorage.removeItem(key);
}

// The latest first.
export const allGames = () => keysFrom(keyOf("")).map(read).sort((a, b) => (b.at ?? 0) - (a.at ?? 0));

export const secretOfTab = () => sessionStorage.getItem(`ttt-tab:${study}`);
export const giveToTab = (secret) => sessionStorage.setItem(`ttt-tab:${study}`, secret ?? "");

// The id in the link that was last opened in this tab: empty if it had none, and null if none is known.
export const linkOfTab = () => sessionStorage.getItem(`ttt-link:${study}`);
export const noteLinkOfTab = (id) => sessionStorage.setItem(`ttt-link:${study}`, id);

export const newSecret = () => [...crypto.getRandomValues(new Uint8Array(24))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
