// The reply to a Look: as the tiles that it tells of, and as the line on the wire.
import { ICONS, NO_TEAM, PLAYER, eggIcon, icon } from "./art.js";
import { html } from "./dom.js";
import { RESOURCES } from "./words.js";

/** @typedef {number[]} Seen One tile: its players, its eggs, and then its resources. */

const LETTERS = "@ofldsmpt";
const THINGS = ["player", "egg", ...RESOURCES];
const PICTURES = [PLAYER, eggIcon(NO_TEAM), ...ICONS];
/** A line is spelled out with at most so many of one thing. */
const MOST_REPEATS = 12;

/** Reads the short form of `Looked` in zappy/viewer/news.py. @param {string} tiles @returns {Seen[]} */
export const tilesOf = (tiles) =>
  tiles.split(",").map((tile) => {
    const seen = THINGS.map(() => 0);
    for (const [, letter, amount] of tile.matchAll(/(\D)(\d*)/g)) seen[LETTERS.indexOf(letter)] = Number(amount || 1);
    return seen;
  });

/** As Epitech's server spells it. @param {Seen[]} tiles */
export function lookLine(tiles) {
  const eggsLast = [0, ...RESOURCES.map((_, resource) => 2 + resource), 1];
  const words = (/** @type {number} */ amount, /** @type {string} */ thing) => (amount > MOST_REPEATS ? ` ${thing}×${amount}` : ` ${thing}`.repeat(amount));
  return `[${tiles.map((seen) => eggsLast.map((at) => words(seen[at], THINGS[at])).join("")).join(",")} ]`;
}

/** How many tiles ahead and to the right the tile with this place in a reply is. @param {number} index */
export function placeOf(index) {
  const ahead = Math.floor(Math.sqrt(index));
  return { ahead, right: index - ahead * (ahead + 1) };
}

/** @param {Seen} seen */
export const contentsOf = (seen) => seen.flatMap((amount, at) => (amount ? `${amount} ${THINGS[at]}${amount > 1 && at < 2 ? "s" : ""}` : [])).join(", ") || "nothing";

/** The tiles as their player has them before it: its own at the bottom, each with its place in the reply.
 * @param {Seen[]} tiles @param {boolean} [asButtons] */
export function cone(tiles, asButtons = false) {
  const depth = placeOf(tiles.length - 1).ahead;
  const cells = tiles.map((seen, index) => {
    const { ahead, right } = placeOf(index);
    const things = seen.flatMap((amount, at) => (amount ? html("span", { class: at ? "thing" : "thing players" }, icon(PICTURES[at]), amount > 1 && html("b", {}, String(amount))) : []));
    const label = `Tile ${index}: ${contentsOf(seen)}`;
    const place = { "--row": depth - ahead + 1, "--column": depth + right + 1, "--across": Math.max(2, Math.ceil(Math.sqrt(things.length))) };
    return html(asButtons ? "button" : "div", { class: index ? "seen" : "seen own", "data-seen": index, title: label, "aria-label": label, ...place }, html("small", {}, String(index)), ...things);
  });
  return html("div", { class: "cone", "--rows": depth + 1, "--columns": 2 * depth + 1 }, ...cells);
}
