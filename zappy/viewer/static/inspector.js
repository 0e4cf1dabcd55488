// All that is known of the chosen player or tile.
import { amountOf } from "./art.js";
import { byId, html, render } from "./dom.js";
import { TICKS } from "./types.js";
import { FACINGS, counted, describe, units } from "./words.js";

/** @import { Player, Selection, Stock } from "./types.js" */
/** @import { Moment } from "./stage.js" */

/** @param {Stock} stock */
const amounts = (stock) => html("div", { class: "row" }, ...stock.map((amount, resource) => amountOf(resource, amount)));

/** @param {string} title @param {string | undefined} colour @param {Node} [button] */
const heading = (title, colour, button) =>
  html("div", { class: "row" }, html("h2", { "--team": colour }, html("bdi", {}, title)), button, html("button", { "data-action": "deselect", "aria-label": "Close" }, "✕"));

/** @param {Moment} moment @param {Selection} selection @param {boolean} following */
export function showInspector(moment, selection, following) {
  const panel = byId("inspector");
  panel.hidden = !selection;
  if (!selection) return;
  if ("x" in selection) return render(panel, ...tile(moment, selection.x, selection.y));
  const player = moment.world.players.get(selection.player);
  if (player) render(panel, ...portrait(moment, player, following));
  else render(panel, heading(`#${selection.player}`, undefined), html("p", { class: "dim" }, "Not in the game at this moment."));
}

/** @param {Moment} moment @param {number} x @param {number} y */
function tile({ world, colourOf }, x, y) {
  const eggs = [...world.eggs.values()].filter((egg) => egg.x === x && egg.y === y);
  const players = world.playersAt(x, y);
  const links = players.slice(0, 60).map(({ id, team, level }) => html("button", { class: "link", "data-player": id, "--team": colourOf(team) }, `#${id} (level ${level})`));
  return [
    heading(`Tile ${x},${y}`, undefined),
    amounts(world.stock(x, y)),
    html("p", { class: "dim" }, `${counted(players.length, "player")} · ${counted(eggs.length, "egg")}`),
    html("div", { class: "row" }, ...links),
  ];
}

/** @param {Moment} moment @param {Player} player @param {boolean} following */
function portrait(moment, player, following) {
  const { world, time, colourOf } = moment;
  const { id, team, level, x, y, facing } = player;
  const { explained, mealUnits, reasons } = world.game;
  const life = world.life(player, time);
  const deeds = (world.deeds.get(id) ?? []).toReversed().map((event) => {
    const [deed, refusal] = describe(event, reasons);
    return html("li", {}, html("span", { class: "when" }, units(event.time)), html("span", {}, html("bdi", {}, deed), refusal && html("span", { class: "bad" }, ` ${refusal}`)));
  });
  return [
    heading(`#${id} of ${team}`, colourOf(team), html("button", { "data-action": "follow", "aria-pressed": following }, "Follow")),
    html("p", {}, `Level ${level} at ${x},${y}, facing ${FACINGS[facing]}`, html("br"), html("span", { class: life < 3 * mealUnits ? "bad" : "dim" }, `${explained ? "" : "About "}${units(life * TICKS)} units to live`)),
    amounts(player.inventory),
    ...nextRitual(moment, player),
    html("h3", {}, explained ? "Recent commands" : "Recent actions"),
    html("ol", {}, ...deeds),
  ];
}

/** @param {Moment} moment @param {Player} player */
function nextRitual({ world, time }, { id, x, y, level, inventory }) {
  const need = world.game.requirements[level];
  if (!need) return [];
  const ritual = world.rituals.find((each) => each.players.includes(id));
  const missing = need.players - world.playersAt(x, y).filter((each) => each.level === level).length;
  const lacks = need.stones.flatMap((amount, resource) => {
    const short = amount - world.stock(x, y)[resource];
    return short > 0 ? amountOf(resource, inventory[resource] ? `${short} (carries ${inventory[resource]})` : short) : [];
  });
  if (missing > 0) lacks.unshift(html("span", {}, `${counted(missing, "player")} of level ${level}`));
  const extra = world.playersAt(x, y).length - need.players + Math.max(0, missing);
  const surplus = need.stones.flatMap((amount, resource) => {
    const over = world.stock(x, y)[resource] - amount;
    return resource && over > 0 ? amountOf(resource, over) : [];
  });
  if (extra > 0) surplus.unshift(html("span", {}, counted(extra, "player")));
  const spoilt = world.game.exactRituals && surplus.length > 0;
  const left = ritual && units(Math.max(0, ritual.time + world.game.ritualUnits * TICKS - time));
  return [
    html("h3", {}, `Ritual for level ${level + 1}${ritual ? `: ${left} units to go` : ""}`),
    html("div", { class: "row" }, lacks.length ? "This tile lacks" : "This tile has all that it needs.", ...lacks),
    spoilt && html("div", { class: "row bad" }, "Too many:", ...surplus),
  ];
}
