// What the shapes on the map mean: in a line under it, and at length in the help.
import { BAD, GOLD, ICONS, NO_TEAM, PLAYER, eggIcon, icon } from "../shared/art.js";
import { byId, html, render } from "../shared/dom.js";
import { goalOf, howToWin } from "../shared/guide.js";
import { RESOURCES } from "../shared/words.js";

/** @import { Icon } from "../shared/art.js" */
/** @import { Game } from "../shared/types.js" */

/** @type {Icon} */
const RITUAL = [["#ffffff30", "M12 1a11 11 0 1 0 .01 0zM12 4.5a7.5 7.5 0 1 1-.01 0z"], [GOLD, "M12 1A11 11 0 1 1 1 12h3.5A7.5 7.5 0 1 0 12 4.5z"]];
/** @type {Icon} */
const BROADCAST = [[NO_TEAM, "M12 1a11 11 0 1 0 .01 0zM12 2.5a9.5 9.5 0 1 1-.01 0z"], [NO_TEAM, "M12 6a6 6 0 1 0 .01 0zM12 7.5a4.5 4.5 0 1 1-.01 0z"]];
/** @type {(colour: string) => Icon} */
const outcome = (colour) => [[colour, "M12 1a11 11 0 1 0 .01 0zM12 3.5a8.5 8.5 0 1 1-.01 0z"]];
/** @type {Icon} */
const EJECTION = [["#ffffff", "M7 4a14 14 0 0 1 0 16l2 1.4a16.4 16.4 0 0 0 0-18.8zM14 3a18 18 0 0 1 0 18l2.1 1.2a20.4 20.4 0 0 0 0-20.4z"]];
/** @type {Icon} */
const DEATH = [[NO_TEAM, "M4 6.5 6.5 4 12 9.5 17.5 4 20 6.5 14.5 12 20 17.5 17.5 20 12 14.5 6.5 20 4 17.5 9.5 12z"]];

/** @type {[Icon[], string][]} */
const MEANINGS = [
  [[PLAYER], "A player, in its team's colour. It points where it faces, and its number is its level. ×9 counts a crowd."],
  [[ICONS[0]], "Food. A small number beside it, or beside a stone, says how many lie there."],
  [ICONS.slice(1), "The stones that rituals use up."],
  [[eggIcon(NO_TEAM)], "An egg, from which one more player of its team can join."],
  [[RITUAL], "A ritual. Its gold ring fills as its time passes. In 3D, a column of light stands on it."],
  [[outcome(GOLD), outcome(BAD)], "A ritual's end. A gold ring swells if it worked, and a red one shrinks if it failed."],
  [[BROADCAST], "A broadcast. Everybody hears it, and learns only its direction."],
  [[EJECTION], "An ejection: a player pushes all others off its tile, that way."],
  [[DEATH], "A death."],
];

/** @param {Game} game */
export function showLegend(game) {
  /** @type {[Icon, string][]} */
  const entries = [[PLAYER, "player"], [RITUAL, "ritual"], [BROADCAST, "broadcast"], [eggIcon(NO_TEAM), "egg"]];
  ICONS.forEach((layers, resource) => entries.push([layers, RESOURCES[resource]]));
  render(byId("legend"), ...entries.map(([layers, name]) => html("span", { class: "amount" }, icon(layers), name)));
  render(byId("goal"), `${goalOf(game)} `, html("button", { class: "link", "data-action": "help-button" }, "How?"));
  render(byId("guide"), ...howToWin(game));
  render(byId("meanings"), ...MEANINGS.flatMap(([icons, meaning]) => [html("dt", {}, ...icons.map((each) => icon(each))), html("dd", {}, meaning)]));
}
