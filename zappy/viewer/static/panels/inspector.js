// All that is known of the chosen player or tile.
import { Biography } from "../history/biography.js";
import { amountOf } from "../shared/art.js";
import { byId, html, render } from "../shared/dom.js";
import { unitOf } from "../shared/types.js";
import { FACINGS, counted, grouped, ritualName } from "../shared/words.js";
import { fateStory, foreign, row, story, tileLink, unitLink } from "./stories.js";

/** @import { Log } from "../history/biography.js" */
/** @import { Playhead } from "../history/playhead.js" */
/** @import { Stage } from "../map/stage.js" */
/** @import { Child } from "../shared/dom.js" */
/** @import { Moment, News, Player, Ritual, Stock } from "../shared/types.js" */

/** @param {Stock} stock */
const amounts = (stock) => html("div", { class: "row" }, ...stock.map((amount, resource) => amountOf(resource, amount)));

/** @param {string} title @param {string} [colour] @param {Node} [button] */
const heading = (title, colour, button) =>
  html(
    "div",
    { class: "heading", "data-key": "heading" },
    html("h2", { "--team": colour }, foreign(title)),
    button,
    html("button", { "data-key": "close", "data-action": "deselect", "aria-label": "Close" }, "✕"),
  );

export class Inspector {
  /** @type {Biography | undefined} */
  #biography;
  #onLoaded;

  /** @param {() => void} onLoaded Called when there is more to show. */
  constructor(onLoaded) {
    this.#onLoaded = onLoaded;
  }

  /** @param {Moment} moment @param {Playhead} playhead @param {Stage} stage */
  show(moment, { tape, segment }, { selection, following }) {
    const panel = byId("inspector");
    if (!selection && panel.contains(document.activeElement)) byId("map").focus();
    panel.hidden = !selection;
    if (!selection || !segment) return;
    if ("x" in selection) return render(panel, ...tile(moment, selection.x, selection.y));

    const id = selection.player;
    if (this.#biography?.player !== id || this.#biography.tape !== tape) this.#biography = new Biography(tape, id, this.#onLoaded);
    const player = moment.world.players.get(id);
    const log = this.#biography.upTo(segment, moment.unit, player?.team);
    if (player) return render(panel, ...portrait(moment, player, following), ...history(moment, log));
    if (log.departure) return render(panel, ...epitaph(moment, log.departure), ...history(moment, log));
    const mayBeForgotten = segment.head.forgotSomebody || tape.first > 0;
    const why = mayBeForgotten ? "Not in the game at this unit, and not among those who left lately." : "It has not joined the game by this unit.";
    render(panel, heading(`#${id}`), html("p", { class: "dim" }, log.complete ? why : "Loading…"));
  }
}

/** @param {Moment} moment @param {Ritual} ritual */
const countdown = ({ world, unit }, { time, level }) =>
  `${ritualName(level)}: ${counted(Math.max(0, unitOf(time) + world.game.ritualUnits - unit), "unit")} to go`;

/** @param {Moment} moment @param {number} x @param {number} y */
function tile(moment, x, y) {
  const { world, colourOf, nameOf } = moment;
  const eggs = [...world.eggs.values()].filter((egg) => egg.x === x && egg.y === y);
  const players = world.playersAt(x, y);
  const links = players.map(({ id, team, level }) =>
    html("button", { class: "link", "data-key": id, "data-player": id, "--team": colourOf(team), title: nameOf(team) }, `#${id} (level ${level})`),
  );
  const past = (world.feed.get("rituals") ?? []).findLast(({ event }) => event.x === x && event.y === y);
  return [
    heading(`Tile ${x},${y}`),
    amounts(world.stock(x, y)),
    html("p", { class: "dim" }, `${counted(players.length, "player")} · ${counted(eggs.length, "egg")}`),
    links.length > 0 && html("div", { class: "row crowd", "data-key": "crowd" }, ...links),
    ...world.rituals.filter((each) => each.x === x && each.y === y).map((each) => html("h3", {}, countdown(moment, each))),
    past && html("ol", {}, row(past, moment, story(past, moment))),
  ];
}

/** @param {Moment} moment @param {Player} player @param {boolean} following */
function portrait(moment, player, following) {
  const { world, unit, colourOf, nameOf } = moment;
  const { id, team, level, x, y, facing } = player;
  const { explained, mealUnits } = world.game;
  const life = world.life(player, unit);
  const others = world.playersAt(x, y).length - 1;
  return [
    heading(`#${id} of ${nameOf(team)}`, colourOf(team), html("button", { "data-key": "follow", "data-action": "follow", "aria-pressed": following }, "Follow")),
    html(
      "p",
      {},
      `Level ${level} at `,
      tileLink(x, y),
      `, facing ${FACINGS[facing]}${others ? `, with ${counted(others, "other")}` : ""}`,
      html("br"),
      html("span", { class: life < 3 * mealUnits ? "bad" : "dim" }, `${explained ? "" : "About "}${grouped(life)} units to live${world.hunger ? "" : ", once hunger is back on"}`),
    ),
    amounts(player.inventory),
    ...nextRitual(moment, player),
  ];
}

/** @param {Moment} moment @param {News} departure */
function epitaph({ colourOf, nameOf }, departure) {
  const { team = "", event, time } = departure;
  return [heading(`#${event.player} of ${nameOf(team)}`, colourOf(team)), html("p", {}, "At unit ", unitLink(unitOf(time)), " it ", ...fateStory(departure), ".")];
}

/** @param {Moment} moment @param {Log} log @returns {Child[]} */
function history(moment, { entries, complete, clipped, departure }) {
  const note = !complete ? "Loading…" : clipped && "Older printed lines are left out. `zappy replay explain --player` has them all.";
  const rows = entries.filter((entry) => entry !== departure).map((entry) => row(entry, moment, story(entry, moment)));
  return [
    html("h3", {}, `${departure ? "Last" : "Recent"} ${moment.world.game.explained ? "commands" : "actions"}`),
    html("ol", { class: "log", "data-key": "log" }, ...rows, note && html("li", { class: "dim" }, html("i"), note)),
  ];
}

/** @param {Moment} moment @param {Player} player @returns {Child[]} */
function nextRitual(moment, { id, x, y, level, inventory }) {
  const { world } = moment;
  const need = world.game.requirements[level];
  if (!need) return [];
  const here = world.playersAt(x, y);
  const peers = here.filter((each) => each.level === level).length;
  const stones = need.stones.map((amount, resource) => (resource ? world.stock(x, y)[resource] - amount : 0));
  /** @type {Child[]} */
  const lacks = stones.flatMap((over, resource) => (over < 0 ? amountOf(resource, inventory[resource] ? `${-over} (carries ${inventory[resource]})` : -over) : []));
  if (peers < need.players) lacks.unshift(html("span", {}, `${counted(need.players - peers, "player")} of level ${level}`));
  /** @type {Child[]} */
  const surplus = stones.flatMap((over, resource) => (over > 0 ? amountOf(resource, over) : []));
  const extra = here.length - Math.min(peers, need.players);
  if (extra > 0) surplus.unshift(html("span", {}, counted(extra, "player")));
  const spoilt = world.game.exactRituals && surplus.length > 0;
  const ritual = world.rituals.find((each) => each.level === level && each.players.includes(id));
  return [
    html("h3", {}, ritual ? countdown(moment, ritual) : `Next: the ${ritualName(level)}`),
    lacks.length > 0 && html("div", { class: "row" }, "This tile lacks", ...lacks),
    spoilt && html("div", { class: "row bad" }, "This tile has too many:", ...surplus),
    !lacks.length && !spoilt && html("div", { class: "row" }, "This tile has all that it needs."),
  ];
}
