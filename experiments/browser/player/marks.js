// A grid of pictures, any of which may be marked.

import { element } from "./elements.js";
import { onClick, timing } from "./input.js";

/** @import { Stage } from "./stage.js" */
/** @import { Answer, Screen } from "./types.js" */

const SMALLEST = 80; // pixels across. Rather than show faces smaller, the page scrolls.
const RIM = 12; // pixels, around each picture and its mark

/**
 * @param {Stage} stage
 * @param {Screen} screen
 * @returns {Promise<Answer>}
 */
export async function mark(stage, { phases, layout, question }) {
  const addresses = phases[0].pictures?.[0] ?? [];
  const [width, height] = [innerWidth - 2 * stage.em, innerHeight - 7 * stage.em];
  const scaleWith = (/** @type {number} */ columns) =>
    Math.min(
      (width / columns - RIM) / layout.width,
      (height / Math.ceil(addresses.length / columns) - RIM) / layout.height,
    );
  const fitting = Math.max(SMALLEST / layout.width, ...addresses.map((_, at) => scaleWith(at + 1)));
  const scale = Math.min(fitting, stage.scale);
  const canvases = await Promise.all(addresses.map((address) => stage.pictures.canvas(address, scale)));
  /** @type {Set<number>} */
  const marked = new Set();
  const buttons = canvases.map((canvas, place) => {
    const button = onClick(element("button", "face", canvas), () => {
      if (!marked.delete(place)) marked.add(place);
      button.setAttribute("aria-pressed", String(marked.has(place)));
    });
    button.setAttribute("aria-label", String(place + 1));
    button.setAttribute("aria-pressed", "false");
    return button;
  });
  const mostAcross = Math.max(1, Math.floor(width / (layout.width * scale + RIM) + 1e-6));
  const grid = element("div", "grid", ...buttons);
  grid.style.setProperty("--columns", String(Math.ceil(buttons.length / Math.ceil(buttons.length / mostAcross)) || 1));
  const done = element("button", "primary done", stage.texts.done);
  // It comes last, so that nobody is done before they have scrolled to every face.
  const page = element("div", "marks", element("h1", "question", question), grid, done);
  const onset = await stage.reveal("trial", page);
  return new Promise((resolve) => {
    onClick(done, (press) => {
      stage.clear();
      resolve({ value: [...marked].sort((one, other) => one - other), ...timing(onset, press) });
    });
  });
}
