// Screens that are read: messages, questions about the participant, and the last page.

import { isTouched } from "./device.js";
import { element, fillIn, prose } from "./elements.js";
import { DOUBLE_CLICK, onClick, onKey, timing } from "./input.js";

/** @import { Press } from "./input.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Answer, Ending, Menu, Typed } from "./types.js" */

const LONGEST_TEXT = 2000; // characters
const BEFORE_LEAVING = 3000; // milliseconds

/** @param {...(Node | false | null)} content */
export function card(...content) {
  return element("section", "card", ...content);
}

/** @param {Stage} stage */
export function nextLabel({ texts }) {
  return isTouched() ? texts.next_by_touch : texts.next;
}

/**
 * Show something above buttons, and give the number of the one that is pressed. The space bar presses a single one.
 * @param {Stage} stage
 * @param {string} name
 * @param {Node[]} content
 * @param {string[]} labels
 * @param {object} [options]
 * @param {() => void} [options.atOnce] Is called within the press, the only time that a browser allows some things.
 * @param {HTMLInputElement} [options.toSetFirst] Nothing can be pressed until this has been changed.
 * @returns {Promise<number>}
 */
export async function choose(stage, name, content, labels, { atOnce, toSetFirst } = {}) {
  const buttons = labels.map((label) => element("button", labels.length > 1 ? "" : "primary", label));
  const enable = (/** @type {boolean} */ isEnabled) => {
    for (const button of buttons) button.disabled = !isEnabled;
  };
  enable(!toSetFirst);
  toSetFirst?.addEventListener("input", () => enable(true));
  await stage.reveal(name, card(...content, element("div", "buttons", ...buttons)));
  return new Promise((resolve) => {
    /** @param {number} number */
    function press(number) {
      atOnce?.();
      stage.clear();
      resolve(number);
      return true;
    }
    for (const [number, button] of buttons.entries()) onClick(button, () => press(number));
    onKey(stage.signal, (key) => key.name === "space" && labels.length === 1 && !buttons[0].disabled && press(0));
    toSetFirst?.focus();
  });
}

/**
 * @param {Stage} stage
 * @param {string} text
 */
export function read(stage, text) {
  return choose(stage, "message", [prose(text)], [nextLabel(stage)]);
}

/**
 * Ask a question whose answer is chosen from a column, or typed.
 * @param {Stage} stage
 * @param {string} name
 * @param {string} question
 * @param {Menu | Typed} kind
 * @returns {Promise<Answer>}
 */
export async function ask(stage, name, question, kind) {
  /** @type {(value: string, press: Press) => void} */
  let give = () => {};
  /** @type {(label: string, value: string, style: string) => HTMLElement} */
  const button = (label, value, style) => onClick(element("button", style, label), (press) => give(value, press));
  const answers =
    kind.kind === "menu"
      ? kind.values.map((value) => button(value, value, ""))
      : entry(stage, question, kind, (value, press) => give(value, press));
  const skip = (kind.kind === "typed" || kind.may_skip) && button(stage.texts.skip, "", "quiet");
  const page = card(element("h1", "", question), element("div", "column", ...answers, skip));
  page.classList.add("narrow");
  const onset = await stage.reveal(name, page);
  page.querySelector("input")?.focus();
  return new Promise((resolve) => {
    give = (value, press) => {
      stage.clear();
      resolve({ value, ...timing(onset, press) });
    };
  });
}

/**
 * @param {Stage} stage
 * @param {string} question
 * @param {Typed} kind
 * @param {(value: string, press: Press) => void} give
 */
function entry({ texts }, question, kind, give) {
  const [low, high] = kind.limits ?? [0, 0];
  const hint = element("p", "hint", kind.limits && fillIn(texts.type_in_range, { low, high }));
  const field = Object.assign(element("input", ""), { maxLength: LONGEST_TEXT, dir: "auto", spellcheck: false });
  field.autocomplete = "off"; // or a shared device would offer the last participant's answers
  field.inputMode = kind.limits && low >= 0 ? (kind.whole ? "numeric" : "decimal") : "text";
  field.setAttribute("aria-label", question);
  /** @param {Press} press */
  function submit(press) {
    const value = readTyped(field.value, kind);
    if (value !== null) return give(value, press);
    field.setAttribute("aria-invalid", "true");
    field.select();
  }
  field.addEventListener("input", () => field.removeAttribute("aria-invalid"));
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.repeat && !event.isComposing) submit({ time: event.timeStamp, device: "key" });
  });
  return [field, ...(kind.limits ? [hint] : []), onClick(element("button", "primary", texts.done), submit, true)];
}

/**
 * The answer that some typing gives, or null if it gives none.
 * @param {string} typed
 * @param {Typed} kind
 */
export function readTyped(typed, { limits, whole }) {
  if (!limits) return typed.replace(/\p{Surrogate}/gu, "\ufffd").trim() || null;
  const text = typed.normalize("NFKC").trim().replace(",", ".").replace("−", "-");
  const number = /^[+-]?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN;
  return limits[0] <= number && number <= limits[1] && (!whole || Number.isInteger(number)) ? String(number) : null;
}

/**
 * The last page, with any completion code and the way back to where the participant came from.
 * @param {Stage} stage
 * @param {"end" | "stopped"} name
 * @param {string} text
 * @param {Ending} ending
 */
export function conclude(stage, name, text, ending) {
  const url = ending.url && /^https?:\/\//i.test(ending.url) ? ending.url : "";
  const page = card(
    element("div", `sign ${name}`),
    prose(ending.text || text),
    Boolean(ending.code) && element("p", "hint", stage.texts.code),
    Boolean(ending.code) && element("p", "code", ending.code),
    Boolean(url) && Object.assign(element("a", "button primary", stage.texts.leave), { href: url, rel: "noreferrer" }),
  );
  page.classList.add("narrow", "last");
  page.setAttribute("role", "status");
  stage.end(name, page);
  // The rest of the click that brought this page up must not lead away before the code has been seen.
  const ready = performance.now() + DOUBLE_CLICK;
  page.addEventListener("click", (event) => event.timeStamp < ready && event.preventDefault());
  if (document.fullscreenElement) document.exitFullscreen().catch(() => {});
  if (url && !ending.code && name === "end") setTimeout(() => location.assign(url), BEFORE_LEAVING);
}
