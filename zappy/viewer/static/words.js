// Game data as text.
import { TICKS } from "./types.js";

export const RESOURCES = ["food", "linemate", "deraumere", "sibur", "mendiane", "phiras", "thystame"];
export const FACINGS = ["", "north", "east", "south", "west"];

const SHOWN_CHARACTERS = 160;
const decoder = new TextDecoder();
const numbers = new Intl.NumberFormat("en");

/** @param {string} base64 */
export const bytesOf = (base64) => Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));

/** @param {number} ticks */
export const units = (ticks) => numbers.format(Math.floor(ticks / TICKS));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A player's bytes, with nothing invisible or direction-changing left in them.
 * @param {string} base64 */
export function quoted(base64 = "") {
  const text = decoder.decode(bytesOf(base64.slice(0, 4 * SHOWN_CHARACTERS)));
  const shown = text.slice(0, SHOWN_CHARACTERS).replace(/[\p{Cc}\p{Cf}]/gu, "\ufffd");
  return `“${shown}${text.length > SHOWN_CHARACTERS ? "…" : ""}”`;
}

/** @param {{verb: string, resource?: number, text?: string, flaw?: string}} command */
function commandText({ verb, resource, text, flaw }) {
  if (flaw) return quoted(text);
  const name = verb[0].toUpperCase() + verb.slice(1);
  if (resource !== undefined) return `${name} ${RESOURCES[resource]}`;
  return text ? `${name} ${quoted(text)}` : name;
}

/** What a player did or had done to it, and why it was refused, if it was.
 * @param {import("./types.js").GameEvent} event @param {Record<string, string>} reasons
 * @returns {[deed: string, refusal?: string]} */
export function describe(event, reasons) {
  switch (event.type) {
    case "Refused": return [commandText(event.command), `ko: ${event.detail || reasons[event.reason]}`];
    case "Ignored": return [commandText(event.command), `no answer: ${reasons.queue_full}`];
    case "Overflowed": return [counted(event.count, "command"), `ko: ${reasons.queue_full}`];
    case "Counted": return [`${commandText(event.command)} → ${event.count}`];
    case "RitualStarted": return [`Ritual for level ${event.level + 1} begins`];
    case "RitualEnded": return ["Ritual ends", `ko: ${event.shortfall || reasons.left_the_ritual}`];
    case "LevelChanged": return [`Reaches level ${event.level}`];
    case "Pushed": return [`Pushed by #${event.pusher}`];
    case "Moved": return [`To ${event.x},${event.y}, facing ${FACINGS[event.facing]}`];
    case "Took": return [`Takes ${RESOURCES[event.resource]}`];
    case "Dropped": return [`Sets down ${RESOURCES[event.resource]}`];
    case "Spoke": return [`Says ${quoted(event.text)}`];
    case "Ejected": return ["Ejects"];
    case "ForkStarted": return ["Forks"];
    case "Joined": return [`Joins ${event.team} at ${event.x},${event.y}`];
    case "Hatched": return ["Hatches, and waits for a client"];
    case "Adopted": return ["Is taken over by a client"];
    case "Abandoned": return ["Loses its client"];
    case "ViewersTold": return [`The server says ${quoted(event.text)}`];
    default: return [commandText(event.command)];
  }
}
