// What somebody who has never seen Zappy needs to know: the goal, and the rituals under the rules in play.
import { ICONS, PLAYER, icon } from "./art.js";
import { html } from "./dom.js";
import { RESOURCES, counted } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Rules, Stock } from "./types.js" */

const STONES = RESOURCES.map((_, resource) => resource).slice(1);

/** @param {Rules} rules */
export const goalOf = ({ winnersNeeded, topLevel }) => `The first team with ${winnersNeeded} players at level ${topLevel} wins.`;

/** @param {number[]} stones @param {string} [corner] */
const headings = (stones, corner) =>
  html("tr", {}, html("th", {}, corner), html("th", { title: "players" }, icon(PLAYER, "players")), ...stones.map((each) => html("th", { title: RESOURCES[each] }, icon(ICONS[each], RESOURCES[each]))));

/** @param {Rules} rules @returns {Child[]} */
export function howToWin(rules) {
  const { mealUnits, ritualUnits, exactRituals, ritualBinds, ritualOutlivesTheDead, requirements } = rules;
  const rows = Object.entries(requirements).map(([level, { players, stones }]) =>
    html("tr", {}, html("th", {}, `${level} → ${Number(level) + 1}`), ...[players, ...stones.slice(1)].map((amount) => html("td", { class: amount ? undefined : "dim" }, amount ? String(amount) : "·"))),
  );
  return [
    html("h2", {}, "The game"),
    html("p", {}, html("b", {}, goalOf(rules)), ` The world, Trantor, wraps round at every edge. Time is counted in units: a step takes 7, and a player eats one food every ${mealUnits} or starves.`),
    html("h2", {}, "Rituals"),
    html(
      "p",
      {},
      `A ritual raises players by one level, and takes ${ritualUnits} units. At its start and at its end, one tile must hold `,
      exactRituals ? "exactly these stones and so many players of that level, and nobody else. " : "at least these stones and so many players of that level. ",
      ritualBinds ? "All of them are frozen meanwhile, and rise together, whatever their teams. Whoever comes later does not count." : "Only the caller is frozen. All who are there at the end rise, whatever their teams.",
      ritualOutlivesTheDead && " Those who die meanwhile still count, while two are left.",
    ),
    html("table", { class: "needs" }, headings(STONES, "level"), ...rows),
    html("p", { class: "row dim" }, ...STONES.map((each) => html("span", { class: "amount" }, icon(ICONS[each]), RESOURCES[each]))),
    html("p", { class: "dim" }, rules.rules ? `This game is played by the ${rules.rules} rules.` : "No server tells its rules, so these are the usual ones."),
  ];
}

/**
 * What a ritual needs beside what a tile has, and then what is amiss.
 * @param {Rules} rules @param {number} level
 * @param {{stock: Stock, players: number, peers?: number}} tile `peers` are the players of that level, if levels are known.
 * @param {Stock} [carried] @returns {Child[]}
 */
export function needsBeside({ requirements, exactRituals }, level, { stock, players, peers }, carried) {
  const need = requirements[level];
  const stones = STONES.filter((each) => need.stones[each] || (exactRituals && stock[each]));
  const present = peers ?? players;
  const cell = (/** @type {number} */ has, /** @type {number} */ needed) => html("td", { class: has < needed || (exactRituals && has > needed) ? "bad" : "good" }, String(has));
  const plain = (/** @type {number} */ amount) => html("td", {}, String(amount));
  const listed = (/** @type {number} */ sign) => stones.flatMap((each) => (sign * (need.stones[each] - stock[each]) > 0 ? `${Math.abs(need.stones[each] - stock[each])} ${RESOURCES[each]}` : []));
  const lacks = [...(present < need.players ? [`${counted(need.players - present, "player")} of level ${level}`] : []), ...listed(1)];
  const extra = players - Math.min(present, need.players);
  const surplus = exactRituals ? [...(extra > 0 ? [counted(extra, "player")] : []), ...listed(-1)] : [];
  const doubt = peers === undefined && need.players > 1 ? `, if ${need.players} of its players have level ${level}: Look does not tell levels` : "";
  return [
    html(
      "table",
      { class: "needs" },
      headings(stones),
      html("tr", {}, html("th", {}, "needs"), plain(need.players), ...stones.map((each) => plain(need.stones[each]))),
      html("tr", {}, html("th", {}, "tile has"), doubt && present >= need.players ? plain(present) : cell(present, need.players), ...stones.map((each) => cell(stock[each], need.stones[each]))),
      carried && html("tr", { class: "dim" }, html("th", {}, "carried"), html("td"), ...stones.map((each) => plain(carried[each]))),
    ),
    lacks.length > 0 && html("p", {}, `This tile lacks ${lacks.join(", ")}.`),
    surplus.length > 0 && html("p", { class: "bad" }, `This tile has too many: ${surplus.join(", ")}.`),
    !lacks.length && !surplus.length && html("p", { class: "good" }, `This tile has all that it needs${doubt}.`),
  ];
}
