// The player: it shows a study's screens in a browser, and knows nothing of any task. A host page calls `play`.

import { Connection, Stop } from "./connection.js";
import { describeDevice } from "./device.js";
import { prose } from "./elements.js";
import { watchInput } from "./input.js";
import { ask, choose, conclude } from "./pages.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";
import { Viewing } from "./viewing.js";

export { sendLeftOver } from "./connection.js";
export { advance, START } from "./place.js";
export { Stop };

/** @import { Ending, Host } from "./types.js" */

const TEXT_OF_STOP = {
  closed: "closed",
  done: "already_done",
  elsewhere: "elsewhere",
  link: "bad_link",
  device: "wrong_device",
  refused: "failed",
};

/**
 * Take over the page, and run one participant's visit from the consent to the last screen.
 * @param {Host} host
 */
export async function play(host) {
  const stage = new Stage();
  // Browsers gained this after all else that the player uses.
  if (typeof AbortSignal.timeout !== "function") return conclude(stage, "stopped", stage.texts.too_old, {});
  const connection = new Connection(host);
  watchInput();
  try {
    const { text, ending } = await Promise.race([visit(host, stage, connection), connection.stopped]);
    conclude(stage, "end", text, ending ?? {});
  } catch (error) {
    if (!(error instanceof Stop)) {
      conclude(stage, "stopped", stage.texts.failed, {});
      throw error;
    }
    connection.stop(error);
    if (error.opening) stage.dress(error.opening);
    conclude(stage, "stopped", stage.texts[TEXT_OF_STOP[error.reason]], error.ending);
  }
}

/**
 * @param {Host} host
 * @param {Stage} stage
 * @param {Connection} connection
 * @returns {Promise<{text: string, ending: Ending | void}>}
 */
async function visit(host, stage, connection) {
  const { texts } = stage;
  /** @type {<T>(work: () => Promise<T>) => Promise<T>} */
  const patiently = async (work) => (await stage.waitFor(connection, texts.connecting, work)).result;
  /** @type {<T>(request: () => Promise<T>) => Promise<T>} */
  const request = (make) => patiently(() => connection.insist(make));

  const { opening, session } = await request(() => host.open());
  stage.dress(opening);
  if (!opening.devices.includes(describeDevice().device)) throw new Stop("device");
  let answer = null;
  if (!session) {
    if (texts.consent && (await choose(stage, "consent", [prose(texts.consent)], [texts.agree, texts.decline])) !== 0) {
      return { text: texts.declined, ending: await request(async () => host.decline?.()) };
    }
    if (opening.question) {
      const { text, options } = opening.question;
      answer = String((await ask(stage, "question", text, { kind: "menu", values: options, may_skip: false })).value);
    }
  }
  const viewing = new Viewing(stage, opening);
  const device = await viewing.setUp();
  const begun = await patiently(() => connection.begin(session, answer, device));
  await new Session({ host, opening, stage, viewing, connection }, begun).run();
  return { text: texts.finished, ending: await request(() => host.finish()) };
}
