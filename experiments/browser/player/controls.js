// What lies below a trial's pictures: a scale, a row of options, or a number under each picture to pick.

import { isTouched } from "./device.js";
import { element, sized } from "./elements.js";
import { meaningOf, onPress } from "./input.js";

/** @import { Key, Press } from "./input.js" */
/** @import { Options, ResponseKind, Scale } from "./types.js" */
/** @typedef {(value: number, press: Press) => void} Give */
/** @typedef {{element: HTMLElement, hear: (key: Key) => boolean}} Controls `hear` says whether it used the key. */

const MOST_LABELLED = 21; // points of a scale
const NARROWEST_FOR_A_FINGER = 30; // pixels
/** @type {Record<string, string>} */
const KEY_SIGNS = { left: "←", right: "→", space: "␣" };

/**
 * @param {ResponseKind} kind
 * @param {Record<string, string>} texts
 * @param {number} cell The width that each picture of a row has.
 * @param {Give} give
 * @returns {Controls}
 */
export function controlsFor(kind, texts, cell, give) {
  if (kind.kind === "scale") return scale(kind, texts, give);
  if (kind.kind === "options") return options(kind, give);
  if (kind.kind === "pick") return pick(kind.count, cell, give);
  return { element: element("div", ""), hear: () => false };
}

/**
 * Whether a scale has a key for each of its points. 0 then stands for 10.
 * @param {Scale} kind
 */
export function hasDigitKeys({ low, high }) {
  return low >= 0 && high <= 10 && high - low < 10;
}

/**
 * @param {Options} kind
 * @param {Give} give
 */
export function options({ keys, labels }, give) {
  const buttons = labels.map((label, place) => {
    const sign = KEY_SIGNS[keys[place]] ?? keys[place].toUpperCase();
    return answerButton(place, give, element("span", "", label), element("kbd", "", sign));
  });
  const meanings = new Map(keys.map((key, place) => [key === " " ? "space" : key, place]));
  return { element: element("div", "options", ...buttons), hear: hearing(meanings, give) };
}

/**
 * @param {number} count
 * @param {number} cell
 * @param {Give} give
 */
function pick(count, cell, give) {
  const places = Array.from({ length: count }, (_, place) => place);
  const cells = places.map((place) =>
    sized(element("div", "cell", answerButton(place, give, String(place + 1))), { width: cell }),
  );
  const meanings = new Map(places.map((place) => [String(place + 1), place])).set("left", 0).set("right", count - 1);
  return { element: element("div", "row picks", ...cells), hear: hearing(meanings, give) };
}

/**
 * @param {Scale} kind
 * @param {Record<string, string>} texts
 * @param {Give} give
 * @returns {Controls}
 */
function scale(kind, texts, give) {
  const values = Array.from({ length: kind.high - kind.low + 1 }, (_, at) => kind.low + at);
  const isLong = values.length > MOST_LABELLED;
  const field = element("output", "");
  const row = element("div", isLong ? "points long" : "points");
  const isTooFine = () => !hasDigitKeys(kind) && row.offsetWidth / values.length < NARROWEST_FOR_A_FINGER;
  for (const value of values) {
    const button = answerButton(value, (_, press) => (press.device === "touch" && isTooFine()) || give(value, press));
    button.append(
      element("span", value % 10 === 0 || value === kind.low || value === kind.high ? "round" : "", `${value}`),
    );
    if (isLong) button.tabIndex = -1;
    row.append(button);
  }
  const ends = element("div", "ends", ...kind.labels.map((label) => element("div", "", element("span", "", label))));
  const whole = element("div", "scale", row, ends);
  whole.style.setProperty("--points", String(values.length));
  if (hasDigitKeys(kind)) {
    return { element: whole, hear: hearing(new Map(values.map((value) => [String(value % 10), value])), give) };
  }

  /** @param {Press} press */
  function enter(press) {
    const value = values.find((one) => String(one) === field.value);
    if (value === undefined) field.value = "";
    else give(value, press);
  }
  // A finger covers several points of a fine scale, so it slides to one and then confirms it.
  /** @param {PointerEvent} event */
  function slide(event) {
    if (event.pointerType !== "touch" || !isTooFine()) return;
    const { left, width } = row.getBoundingClientRect();
    const at = Math.min(Math.max(Math.floor((values.length * (event.clientX - left)) / width), 0), values.length - 1);
    field.value = String(values[at]);
    for (const [place, button] of [...row.children].entries()) button.classList.toggle("chosen", place === at);
  }
  row.addEventListener("pointerdown", slide);
  row.addEventListener("pointermove", slide);
  const hint = !isTouched() && element("span", "", texts.type_number);
  whole.append(element("div", "typing", hint, field, onPress(element("button", "", texts.done), enter)));
  const characters = new Map([..."0123456789-"].map((character) => [character, character]));
  /** @param {Key} key */
  function hear(key) {
    // On AZERTY the minus shares the key of 6, and is meant only where the scale can start with it.
    const isSix = key.name === "-" && key.other && (kind.low >= 0 || field.value);
    const character = isSix ? key.other : meaningOf(key, characters);
    if (key.name === "enter" && field.value) enter(key);
    else if (key.name === "backspace") field.value = field.value.slice(0, -1);
    else if (character) field.value = (field.value + character).slice(0, 8);
    else return false;
    return true;
  }
  return { element: whole, hear };
}

/**
 * @param {number} value
 * @param {Give} give
 * @param {...(Node | string)} label
 */
function answerButton(value, give, ...label) {
  const button = onPress(element("button", "", ...label), (press) => give(value, press));
  button.value = String(value);
  return button;
}

/**
 * @param {Map<string, number>} meanings
 * @param {Give} give
 */
function hearing(meanings, give) {
  return (/** @type {Key} */ key) => {
    const value = meaningOf(key, meanings);
    if (value !== undefined) give(value, key);
    return value !== undefined;
  };
}
