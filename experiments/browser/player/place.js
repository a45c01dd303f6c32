// Where a session stands, as it follows from its messages.

/** @import { Message, Place } from "./types.js" */

/** @type {Place} */
export const START = { next: 0, since: null, moves: [] };

/**
 * The place after one more message. A message that it has already taken in changes nothing.
 * @param {Place} place
 * @param {Message} message
 * @returns {Place}
 */
export function advance(place, message) {
  if (message.trial !== place.next) return place;
  if (message.kind === "response") return { next: place.next + 1, since: message.time, moves: [] };
  if (message.number !== place.moves.length) return place;
  return { ...place, moves: [...place.moves, message.kind === "move" ? { card: message.card, to: message.to } : {}] };
}
