// The part of the page's address after the #, which holds the unit, the selection and the mode.

/** @import { Selection } from "./shared/types.js" */
/**
 * @typedef {object} Address
 * @property {string} [game] In a live page, the game that `unit` and `selection` belong to.
 * @property {number} [unit]
 * @property {Selection} selection
 * @property {boolean} projector
 * @property {boolean} torus
 * @property {number} [seconds] How long a projector should take over a replay.
 * @property {boolean} start Whether to show a live game from its start.
 */

// Browsers refuse more than about three changes a second.
const WRITE_MILLISECONDS = 400;
let nextWrite = 0;
/** The hash that was last read or written. A frame can come between a user's change and its event. */
let known = location.hash;

/** @param {string | null | undefined} text */
const wholeNumber = (text) => (text && /^-?\d{1,9}$/.test(text) ? Number(text) : undefined);

/** @returns {Address} */
export function readAddress() {
  known = location.hash;
  const fields = new URLSearchParams(known.slice(1));
  const player = wholeNumber(fields.get("player"));
  const [x, y] = (fields.get("tile") ?? "").split(",").map(wholeNumber);
  return {
    game: fields.get("game") ?? undefined,
    unit: wholeNumber(fields.get("unit")),
    selection: player !== undefined ? { player } : x !== undefined && y !== undefined ? { x, y } : null,
    projector: fields.has("projector"),
    torus: fields.has("3d"),
    seconds: wholeNumber(fields.get("seconds")),
    start: fields.has("start"),
  };
}

/** Call it often, since a call that comes too soon after a change does nothing. @param {Address} address */
export function writeAddress({ game, unit, selection, projector, torus, seconds, start }) {
  const fields = [
    start && "start",
    game && (unit !== undefined || selection) && `game=${game}`,
    unit !== undefined && `unit=${unit}`,
    selection && ("player" in selection ? `player=${selection.player}` : `tile=${selection.x},${selection.y}`),
    torus && "3d",
    projector && "projector",
    projector && seconds && `seconds=${seconds}`,
  ].filter(Boolean);
  const hash = fields.length ? `#${fields.join("&")}` : "";
  if (location.hash !== known) return;
  // Nobody sees the address of an iframe.
  if (hash === known || performance.now() < nextWrite || window.parent !== window) return;
  nextWrite = performance.now() + WRITE_MILLISECONDS;
  history.replaceState(null, "", location.href.replace(/#.*|$/, hash));
  known = location.hash;
}
