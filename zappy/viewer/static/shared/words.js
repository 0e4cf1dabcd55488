// Game data as text.
import { unitOf } from "./types.js";

export const RESOURCES = ["food", "linemate", "deraumere", "sibur", "mendiane", "phiras", "thystame"];
export const FACINGS = ["", "north", "east", "south", "west"];

const SHOWN_CHARACTERS = 160;
const decoder = new TextDecoder();
const numbers = new Intl.NumberFormat("en");

/** @param {string} base64 */
export const bytesOf = (base64) => Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));

/** @param {number} number */
export const grouped = (number) => numbers.format(number);

/** @param {number} ticks */
export const units = (ticks) => grouped(unitOf(ticks));

/** A ritual has one name everywhere, which cannot be taken for its old level or its new alone.
 * @param {number} level That its players have at its start. */
export const ritualName = (level) => `level ${level}→${level + 1} ritual`;

/** Text with nothing invisible or direction-changing left in it. @param {string} text */
export const visible = (text) => text.replaceAll("\t", " ").replace(/[\p{Cc}\p{Cf}]/gu, "\ufffd");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The start of a player's bytes, in quotation marks.
 * @param {string} base64 */
export function quoted(base64 = "") {
  const text = decoder.decode(bytesOf(base64.slice(0, 4 * SHOWN_CHARACTERS)));
  const shown = visible(text.slice(0, SHOWN_CHARACTERS));
  return `“${shown}${text.length > SHOWN_CHARACTERS ? "…" : ""}”`;
}

/** @param {{verb: string, resource?: number, text?: string, flaw?: string}} command */
export function commandText({ verb, resource, text, flaw }) {
  if (flaw) return quoted(text);
  const name = verb[0].toUpperCase() + verb.slice(1);
  if (resource !== undefined) return `${name} ${RESOURCES[resource]}`;
  return text ? `${name} ${quoted(text)}` : name;
}
