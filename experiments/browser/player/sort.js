// The pile sort. Faces are dragged with a mouse or a finger, or picked up and put down with the keyboard.

import { cardSize, destination, layOut, moved, replay } from "./board.js";
import { element, sized } from "./elements.js";
import { onClick, onKey, timing } from "./input.js";

/** @import { Stage } from "./stage.js" */
/** @import { Answer, Destination, Layout, Move, Screen } from "./types.js" */

const LEAST_DRAG = 5; // pixels: anything less was a click
// Okabe and Ito's colours, which colour-blind people can tell apart.
const PILE_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"];
const [MARGIN, HEADER] = [0.5, 2.8]; // ems
/** @type {Record<string, [number, number]>} */
const DIRECTIONS = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] };

/**
 * The room for a sort in this window, and the size of its cards.
 * @param {Stage} stage
 * @param {Layout} layout
 * @param {number} scale
 */
export function tableFor({ em }, { width, height, across }, scale) {
  const area = { width: innerWidth - 2 * MARGIN * em, height: innerHeight - (HEADER + MARGIN) * em };
  return { area, card: cardSize(across, area, { width: width * scale, height: height * scale }) };
}

/**
 * @param {Stage} stage
 * @param {Screen} screen
 * @param {Move[]} earlier The moves from before an interruption, so that the sort comes back as it lay.
 * @param {(move: Move) => void} report
 * @returns {Promise<Answer>}
 */
export async function sort(stage, screen, earlier, report) {
  const addresses = screen.phases[0].pictures?.[0] ?? [];
  const { card } = tableFor(stage, screen.layout, stage.scale);
  const [small, large] = await Promise.all([
    Promise.all(addresses.map((address) => stage.pictures.canvas(address, (card.width - 4) / screen.layout.width))),
    Promise.all(addresses.map((address) => stage.pictures.bitmap(address))),
  ]);
  const table = new Table(stage, screen.layout, small, large, earlier, report);
  const onset = await stage.reveal("trial", table.whole);
  onKey(stage.signal, (key) => table.hear(key));
  addEventListener("resize", () => table.draw(), { signal: stage.signal });
  return new Promise((resolve) => {
    onClick(table.done, (press) => {
      for (const bitmap of large) bitmap.close();
      stage.clear();
      resolve({ value: table.board.piles.map(({ cards }) => cards), ...timing(onset, press) });
    });
  });
}

class Table {
  /** @type {number | null} The card that the keyboard has picked up. */
  #lifted = null;
  /** @type {{card: number, pointer: number, x: number, y: number, isDragged: boolean} | null} */
  #held = null;
  #layout = layOut({ tray: [], piles: [] }, { width: 0, height: 0 }, { width: 1, height: 1 });
  #bands = element("div", "");
  #count = element("span", "count");
  #closeUp = element("canvas", "close-up");

  /**
   * @param {Stage} stage
   * @param {Layout} layout
   * @param {HTMLCanvasElement[]} small
   * @param {ImageBitmap[]} large
   * @param {Move[]} earlier
   * @param {(move: Move) => void} report
   */
  constructor(stage, layout, small, large, earlier, report) {
    const { texts } = stage;
    this.stage = stage;
    this.pictureLayout = layout;
    this.large = large;
    this.report = report;
    this.moves = [...earlier];
    this.cards = small.map((canvas, card) => this.#card(canvas, card));
    this.free = this.#target(element("button", "free", texts.new_pile), "new");
    this.tray = this.#target(element("button", "tray"), "tray");
    this.tray.setAttribute("aria-label", texts.unsorted);
    this.undo = onClick(element("button", "undo", texts.undo), () => this.#make({}), true);
    this.done = element("button", "primary done", texts.done);
    this.surface = element("div", "surface", this.#bands, this.free, this.tray, ...this.cards, this.#closeUp);
    const header = element(
      "header",
      "",
      this.undo,
      element("span", "keys", texts.sort_by_keys),
      this.#count,
      this.done,
    );
    this.whole = element("div", "sort", header, this.surface);
    this.whole.addEventListener("pointerdown", () => this.#held || this.#enlarge(null));
    this.draw();
  }

  get board() {
    return /** @type {import("./board.js").Board} */ (replay(this.cards.length, this.moves).at(-1));
  }

  draw() {
    const history = replay(this.cards.length, this.moves);
    const board = history[history.length - 1];
    const { area, card } = tableFor(this.stage, this.pictureLayout, this.stage.scale);
    const layout = layOut(board, area, card);
    this.#layout = layout;
    sized(this.surface, { x: MARGIN * this.stage.em, y: HEADER * this.stage.em, ...area });
    sized(this.free, layout.free);
    sized(this.tray, layout.tray).hidden = !board.tray.length;
    this.cards.forEach((button, at) => {
      sized(button, layout.cards[at]).classList.toggle("unsorted", board.tray.includes(at));
      button.setAttribute("aria-pressed", String(at === this.#lifted));
    });
    const bands = layout.bands.map((band) => {
      const drawn = sized(element("div", "band"), band);
      drawn.style.background = PILE_COLOURS[band.pile.colour % PILE_COLOURS.length];
      return drawn;
    });
    this.#bands.replaceChildren(...bands);
    this.#count.textContent = `${this.cards.length - board.tray.length} / ${this.cards.length}`;
    this.undo.disabled = history.length < 2;
    this.done.disabled = board.tray.length > 0;
    this.#enlarge(null);
  }

  /** @param {import("./input.js").Key} key */
  hear({ name, shortcut }) {
    if (this.stage.main.inert) return false;
    if (name === "backspace" || (name === "z" && shortcut)) {
      if (!this.undo.disabled) this.#make({});
    } else if (Object.hasOwn(DIRECTIONS, name)) this.#moveFocus(DIRECTIONS[name]);
    else return false;
    return true;
  }

  /** @param {Move} move */
  #make(move) {
    this.report(move);
    this.moves.push(move);
    this.#lifted = null;
    this.draw();
  }

  /**
   * @param {number} card
   * @param {Destination | null} to
   */
  #put(card, to) {
    const { board } = this;
    this.#lifted = null;
    if (to !== null && moved(board, card, to) !== board) this.#make({ card, to });
    else this.draw();
  }

  /**
   * Enter picks up a card, and then puts it down on another, or on a part of the table.
   * @param {HTMLButtonElement} button
   * @param {Destination} place
   */
  #target(button, place) {
    button.addEventListener("click", (event) => {
      if (event.detail) return;
      if (this.#lifted !== null) return this.#put(this.#lifted, place);
      if (typeof place === "number") this.#lifted = place;
      this.draw();
    });
    return button;
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} card
   */
  #card(canvas, card) {
    const button = this.#target(element("button", "face", canvas), card);
    button.setAttribute("aria-label", String(card + 1));
    button.addEventListener("pointerenter", () => this.#held || this.#enlarge(card));
    // A finger leaves as it lifts, so the large copy of a face that was tapped stays until the next touch.
    button.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.#enlarge(null));
    button.addEventListener("focus", () => button.matches(":focus-visible") && this.#enlarge(card));
    button.addEventListener("blur", () => this.#held || this.#enlarge(null));
    button.addEventListener("pointerdown", (event) => {
      if (this.#held || event.button !== 0) return;
      this.#held = { card, pointer: event.pointerId, x: event.clientX, y: event.clientY, isDragged: false };
      button.setPointerCapture(event.pointerId);
    });
    button.addEventListener("pointermove", (event) => this.#drag(event));
    button.addEventListener("pointerup", (event) => this.#drop(event));
    button.addEventListener("pointercancel", (event) => this.#drop(event));
    return button;
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const held = this.#held;
    if (held?.pointer !== event.pointerId) return;
    const [across, down] = [event.clientX - held.x, event.clientY - held.y];
    held.isDragged ||= Math.hypot(across, down) >= LEAST_DRAG;
    if (!held.isDragged) return;
    const box = this.#layout.cards[held.card];
    sized(this.cards[held.card], { x: box.x + across, y: box.y + down }).classList.add("dragged");
    this.#enlarge(null);
  }

  /** @param {PointerEvent} event */
  #drop(event) {
    const held = this.#held;
    if (held?.pointer !== event.pointerId) return;
    this.#held = null;
    if (!held.isDragged) return;
    const { left, top } = this.surface.getBoundingClientRect();
    const to = event.type === "pointerup" ? destination(this.#layout, event.clientX - left, event.clientY - top) : null;
    this.cards[held.card].classList.remove("dragged");
    this.#put(held.card, to);
  }

  /**
   * Show a large copy of a card, clear of the small one.
   * @param {number | null} card
   */
  #enlarge(card) {
    this.#closeUp.hidden = card === null;
    if (card === null) return;
    const [bitmap, place, { area }] = [this.large[card], this.#layout.cards[card], this.#layout];
    const [toLeft, toRight] = [place.x, area.width - place.x - place.width];
    const scale = Math.min(this.stage.scale, area.height / bitmap.height, Math.max(toLeft, toRight) / bitmap.width);
    const [width, height] = [Math.floor(bitmap.width * scale), Math.floor(bitmap.height * scale)];
    this.#closeUp.hidden = width <= 1.1 * place.width;
    Object.assign(this.#closeUp, { width: bitmap.width, height: bitmap.height })
      .getContext("2d")
      ?.drawImage(bitmap, 0, 0);
    const y = Math.min(Math.max(place.y + (place.height - height) / 2, 0), area.height - height);
    sized(this.#closeUp, { x: toRight >= width ? place.x + place.width : place.x - width, y, width, height });
  }

  /** @param {[number, number]} direction */
  #moveFocus([across, down]) {
    const stops = [...this.cards, this.free, this.undo, this.done].filter((button) => !button.disabled);
    const from = stops.find((button) => button === document.activeElement);
    if (!from) return this.cards[this.board.tray[0] ?? 0].focus();
    const start = from.getBoundingClientRect();
    /** How far the nearest edge of a stop lies that way. To lie off to the side counts for more. */
    const distance = (/** @type {HTMLElement} */ stop) => {
      const box = stop.getBoundingClientRect();
      const [x, y] = [
        Math.max(box.left - start.right, start.left - box.right),
        Math.max(box.top - start.bottom, start.top - box.bottom),
      ];
      const ahead = across * (box.left - start.left) + down * (box.top - start.top) > 0;
      const [along, aside] = across ? [x, y] : [y, x];
      return ahead && along > -2 ? along + 3 * Math.max(0, aside + 2) : Infinity;
    };
    const reachable = stops.filter((stop) => distance(stop) < Infinity);
    reachable.sort((one, other) => distance(one) - distance(other))[0]?.focus();
  }
}
