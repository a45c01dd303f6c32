// The player's host under mien serve: each of its methods is one request to the server.

import { play, Stop } from "./player/player.js";

const TIMEOUT = 30_000; // milliseconds
const RETRY = 2_000;
const KEY = `mien key ${new URL(".", location.href).pathname}`;

/** 32 hexadecimal digits. crypto.randomUUID would need HTTPS, which a classroom's network may lack. */
function random() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * The key that this tab, or this browser, has kept. A browser may forbid storage.
 * @param {"sessionStorage" | "localStorage"} storage
 */
function kept(storage) {
  try {
    return window[storage].getItem(KEY)?.match(/^[0-9a-f]{32}$/)?.[0];
  } catch {
    return undefined;
  }
}

/** @param {string} key */
function keep(key) {
  try {
    sessionStorage.setItem(KEY, key);
    localStorage.setItem(KEY, key);
  } catch {
    // The session then lasts as long as the page, unless its link has an id that finds it again.
  }
}

/**
 * The server's answer. It throws a Stop if asking again cannot help, and any other error if it might.
 * @param {string} name
 * @param {object} body
 * @param {string} [token]
 * @returns {Promise<any>}
 */
async function ask(name, body, token = "") {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "Mien-Token": token },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT),
  });
  const answer = await response.json(); // a proxy's or a hotspot's own page is no JSON, and acknowledges nothing
  if (answer.stop) throw new Stop(answer.stop, answer.ending, answer.opening);
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return answer;
}

/**
 * Ask whoever is at a device whether the session that was begun on it is theirs.
 * @param {Record<string, string>} texts
 * @returns {Promise<boolean>}
 */
function isSamePerson(texts) {
  const main = document.createElement("main");
  main.appendChild(document.createElement("p")).textContent = texts.begun_here ?? "";
  document.body.classList.add("page");
  document.body.append(main);
  return new Promise((resolve) => {
    for (const name of ["same_person", "new_person"]) {
      const button = main.appendChild(document.createElement("button"));
      button.textContent = texts[name] ?? "";
      button.addEventListener("click", () => {
        main.remove();
        document.body.classList.remove("page");
        resolve(name === "same_person");
      });
    }
  });
}

/**
 * The key from which the server knows this person's session. Tablets are passed from hand to hand, so only a tab that
 * is reloaded in mid-session goes on without the question.
 * @param {Record<string, string>} link
 */
async function personalKey(link) {
  const ofThisTab = kept("sessionStorage");
  const key = ofThisTab ?? kept("localStorage");
  if (!key) return random();
  for (;;) {
    try {
      const found = await ask("look-up", { key, link });
      if (found.gone) return random();
      if (!found.begun || (ofThisTab && !found.finished)) return key;
      return (await isSamePerson(found.texts)) ? key : random();
    } catch (error) {
      if (error instanceof Stop) return key; // the player will be told the same, and has words for it
      await new Promise((resolve) => setTimeout(resolve, RETRY));
    }
  }
}

const link = Object.fromEntries(new URLSearchParams(location.search));
const visitor = { key: await personalKey(link), link };
const tab = random();
let token = "";
keep(visitor.key);

play({
  open: () => ask("open", visitor),
  async begin(arrival) {
    const { token: given, ...script } = await ask("begin", { ...visitor, tab, arrival });
    token = given;
    return script;
  },
  send: (messages) => ask("send", { messages }, token),
  more: () => ask("more", {}, token),
  finish: () => ask("finish", visitor),
  decline: () => ask("decline", visitor),
});
