// A trial that is a timeline of phases. Each is drawn beforehand, so that showing it only makes a layer visible.

import { controlsFor, hasDigitKeys } from "./controls.js";
import { element, prose, rounded, sized } from "./elements.js";
import { meaningOf, onKey, onPress, timing } from "./input.js";

/** @import { Give } from "./controls.js" */
/** @import { Press } from "./input.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Answer, Frame, Phase, Screen } from "./types.js" */

const SECOND_DIGIT = 800; // milliseconds, within which a 1 may become a 10
const BETWEEN_ROWS = 0.6; // ems
const NARROWEST_CELL = 3.2; // ems

/**
 * The parts that all a trial's phases share, so that a fixation cross lies where the face will be.
 * @param {Stage} stage
 * @param {Frame} frame
 * @param {number} scale
 * @param {Give} give
 */
export function frameOf(stage, { layout, question, response }, scale, give) {
  const em = stage.em;
  const [width, height] = [Math.round(layout.width * scale), Math.round(layout.height * scale)];
  const cell = Math.max(Math.round(width + em), Math.round(NARROWEST_CELL * em));
  const size = { width: cell * layout.across, height: layout.rows * height + (layout.rows - 1) * BETWEEN_ROWS * em };
  const area = sized(element("div", "area"), size);
  const controls = controlsFor(response, stage.texts, cell, give);
  const prompts = response.kind === "none" ? [] : [element("h1", "question", question), controls.element];
  for (const prompt of prompts) prompt.classList.add("layer");
  const whole = element("div", "trial", prompts[0], area, prompts[1]);
  return { whole, area, prompts, controls, cell, height, size: { ...size, width: size.width - cell + width } };
}

/**
 * Go through a screen's phases. One that has a duration lasts that long, whatever is pressed.
 * @param {Stage} stage
 * @param {Screen} screen
 * @param {string} [name]
 * @returns {Promise<Answer>}
 */
export async function playTimeline(stage, screen, name = "trial") {
  const { phases, response } = screen;
  const given = { value: /** @type {number | null} */ (null), press: /** @type {Press | null} */ (null) };
  let [onset, deadline, mayBeTenUntil] = [Infinity, Infinity, -Infinity];

  /** @type {Give} Whatever was pressed before the trial could be answered is no answer to it. */
  function give(value, press) {
    if (given.press || press.time < onset || press.time > deadline) return;
    Object.assign(given, { value, press });
    const couldBeTen = response.kind === "scale" && hasDigitKeys(response) && response.high === 10 && value === 1;
    if (couldBeTen && press.device === "key") mayBeTenUntil = press.time + SECOND_DIGIT;
  }

  const frame = frameOf(stage, screen, stage.scale, give);
  const layers = await Promise.all(phases.map((phase) => layerOf(stage, screen, phase, frame, give)));
  frame.area.append(...layers);
  stage.show("blank", frame.whole);
  onKey(stage.signal, (key) => {
    if (!given.press) return key.time >= onset && frame.controls.hear(key);
    if (key.time > mayBeTenUntil || key.name === "shift") return false;
    if (meaningOf(key, new Map([["0", true]]))) given.value = 10;
    mayBeTenUntil = -Infinity;
    return true;
  });

  const { period } = stage;
  const shown = [];
  let now = await stage.endOfBlank();
  let dropped = 0;
  const isSettled = () => Boolean(given.press) || now + period / 2 >= deadline;
  stage.label("playing");
  for (const [at, phase] of phases.entries()) {
    const endsAtAnswer = !phase.seconds || screen.ends_at_answer;
    if (endsAtAnswer && isSettled()) break;
    const [start, asked] = [now, phase.seconds ? Math.max(1, Math.round((1000 * phase.seconds) / period)) : null];
    layers[at - 1]?.classList.remove("shown");
    layers[at].classList.add("shown");
    if (at === screen.timed) {
      onset = now + period; // what is drawn in this frame reaches the screen at the next refresh
      deadline = screen.deadline ? onset + 1000 * screen.deadline : Infinity;
      for (const prompt of frame.prompts) prompt.classList.add("shown");
    }
    do {
      const last = now;
      now = await stage.frame();
      dropped += Math.max(0, Math.round((now - last) / period) - 1);
      if (at >= screen.timed && !given.press && document.body.dataset.screen !== name) stage.label(name);
    } while (now - start < ((asked ?? Infinity) - 0.5) * period && !(endsAtAnswer && isSettled()));
    shown.push({ asked, frames: Math.round((now - start) / period), seconds: rounded((now - start) / 1000, 4) });
  }

  frame.whole.hidden = true;
  stage.label("blank");
  const ended = now;
  // The page is drawn a frame ahead of the screen, so a press that meets the deadline may still be on its way.
  while (now < mayBeTenUntil || (!given.press && screen.deadline && now < deadline + period)) now = await stage.frame();
  stage.clear(ended);
  return { value: given.value, ...timing(onset, given.press), dropped_frames: dropped, phases: shown };
}

/**
 * Show a text for a moment.
 * @param {Stage} stage
 * @param {string} text
 * @param {number} seconds
 */
export function flash(stage, text, seconds) {
  const layout = { width: 0, height: 0, across: 1, rows: 1 };
  return playTimeline(stage, { phases: [{ text, seconds }], timed: 0, layout, response: { kind: "none" } }, "feedback");
}

/**
 * @param {Stage} stage
 * @param {Screen} screen
 * @param {Phase} phase
 * @param {ReturnType<typeof frameOf>} frame
 * @param {Give} give
 */
async function layerOf({ pictures, scale }, { response }, phase, { cell, height, size }, give) {
  const rows = await Promise.all(
    (phase.pictures ?? []).map((row) => Promise.all(row.map((address) => pictures.canvas(address, scale)))),
  );
  const offered = rows.at(-1);
  if (response.kind === "pick" && offered?.length === response.count) {
    for (const [place, canvas] of offered.entries()) {
      onPress(canvas, (press) => give(place, press)).classList.add("offered");
    }
  }
  const inCell = (/** @type {Node} */ canvas) => sized(element("div", "cell", canvas), { width: cell, height });
  return element(
    "div",
    "layer phase",
    ...rows.map((row) => element("div", "row", ...row.map(inCell))),
    phase.text && prose(phase.text),
    phase.fixation && element("div", "fixation"),
    phase.mask && sized(await pictures.mask(phase.mask), size),
  );
}
