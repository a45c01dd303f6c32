// A session's way through its script: what is read, the trial, the message to the host, and any feedback.

import { rounded } from "./elements.js";
import { mark } from "./marks.js";
import { ask, read } from "./pages.js";
import { advance } from "./place.js";
import { sort } from "./sort.js";
import { flash, playTimeline } from "./timeline.js";
import { wait } from "./wait.js";

/** @import { Connection } from "./connection.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Answer, Begun, Host, Move, Opening, Response, Screen, Script, SortStep, Step } from "./types.js" */
/** @import { Viewing } from "./viewing.js" */
/** @typedef {{host: Host, opening: Opening, stage: Stage, viewing: Viewing, connection: Connection}} Setting */

const LONGEST_BLANK = 2000; // milliseconds of waiting for the next trial, after which the participant is told why

export class Session {
  #setting;
  #place;
  /** @type {Script} */
  #script;
  #began;
  #offset; // seconds, from the page's clock to the host's
  #lead = Date.now() - performance.now();
  /** Whether the participant has only now sat down, or has been kept waiting, and so must say when they are ready. */
  #isReturning = true;

  /**
   * @param {Setting} setting
   * @param {Begun} begun
   */
  constructor(setting, begun) {
    this.#setting = setting;
    this.#script = begun;
    this.#place = begun.place;
    this.#began = begun.now;
    this.#offset = begun.now - Date.now() / 1000;
  }

  /** Run every trial that has no response, and resolve once the host has them all and the debrief has been read. */
  async run() {
    const { host, stage, connection } = this.#setting;
    const { texts, pictures } = stage;
    await this.#waitFor(texts.loading, (report) => pictures.load(this.#script.pictures, connection, report));
    for (;;) {
      for (const step of this.#script.steps) if (step.index === this.#place.next) await this.#take(step);
      if (this.#script.complete) break;
      await this.#waitFor(
        texts.connecting,
        async () => {
          await connection.drained();
          this.#script = await connection.insist(() => /** @type {Required<Host>} */ (host).more());
          await pictures.load(this.#script.pictures, connection);
        },
        LONGEST_BLANK,
      );
    }
    stage.progress = 0;
    await this.#waitFor(texts.saving, () => connection.drained());
    if (this.#script.closing) await read(stage, this.#script.closing);
  }

  /** @param {Step} step */
  async #take(step) {
    const { opening, stage, viewing } = this.#setting;
    const { texts } = this.#script;
    const showsPictures = step.screen.phases.some((phase) => phase.pictures);
    Object.assign(stage.main.dataset, { trial: step.index, kind: step.screen.response.kind });
    await this.#keepUp();
    let [returns, hasRead] = [false, false];
    // The participant may leave again while they read, so the screen is checked last of all.
    for (;;) {
      this.#isReturning = (await viewing.restore(showsPictures)) || this.#isReturning;
      if (hasRead && !this.#isReturning) break;
      returns ||= this.#isReturning;
      const unread = this.#isReturning ? [...new Set([...step.read_on_return, ...step.read])] : step.read;
      [this.#isReturning, hasRead] = [false, true];
      stage.progress = 0;
      for (const text of unread) await read(stage, texts[text]);
      if (returns || unread.length) viewing.lostFocus = 0;
    }
    stage.progress = opening.progress ? step.progress[0] / step.progress[1] : 0;
    const screen = (returns && step.screen_on_return) || step.screen;
    const { onset, ...answer } = await this.#present(screen);
    const timed = onset === undefined ? {} : { onset: this.#time(onset) };
    this.#post({ kind: "response", ...answer, ...timed, lost_focus: viewing.lostFocus });
    viewing.lostFocus = 0;
    const place = Number(answer.value) - (screen.response.kind === "scale" ? screen.response.low : 0);
    const feedback = answer.value === null ? step.feedback_without_answer : step.feedback?.[place];
    if (feedback !== undefined && texts[feedback]) await flash(stage, texts[feedback], opening.feedback_seconds);
  }

  /**
   * @param {Screen} screen
   * @returns {Promise<Answer>}
   */
  #present(screen) {
    const { stage } = this.#setting;
    const kind = screen.response;
    switch (kind.kind) {
      case "menu":
      case "typed":
        return ask(stage, "trial", screen.question ?? "", kind);
      case "marks":
        return mark(stage, screen);
      case "piles":
        return sort(stage, screen, this.#place.moves, (move) => this.#postMove(move));
      case "wait": {
        const end = (this.#place.since ?? this.#began) + kind.seconds;
        return wait(stage, screen.question, kind, () => Math.min(kind.seconds, end - this.#time()));
      }
      default:
        return playTimeline(stage, screen);
    }
  }

  /** @param {Move} move */
  #postMove(move) {
    this.#post({ kind: move.card === undefined ? "undo" : "move", number: this.#place.moves.length, ...move });
    this.#keepUp().catch(() => {}); // a stop reaches the player by `connection.stopped`
  }

  /** @param {Response | SortStep} content */
  #post(content) {
    const message = { ...content, trial: this.#place.next, time: this.#time() };
    this.#setting.connection.post(message);
    this.#place = advance(this.#place, message);
  }

  async #keepUp() {
    const { stage, connection } = this.#setting;
    if (connection.isBehind) await this.#waitFor(stage.texts.saving, () => connection.drained());
  }

  /**
   * @param {string} text
   * @param {(report: (share: number) => void) => Promise<void>} work
   * @param {number} [unnoticed]
   */
  async #waitFor(text, work, unnoticed) {
    const { stage, connection } = this.#setting;
    const { noticed } = await stage.waitFor(connection, text, work, unnoticed);
    this.#isReturning ||= noticed;
  }

  /**
   * A moment on the host's clock. It follows the device's forwards, as after it has slept, but never backwards.
   * @param {number} moment On the page's clock.
   */
  #time(moment = performance.now()) {
    this.#lead = Math.max(this.#lead, Date.now() - performance.now());
    return rounded((moment + this.#lead) / 1000 + this.#offset, 3);
  }
}
