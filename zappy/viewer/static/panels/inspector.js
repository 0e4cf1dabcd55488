// All that is known of the chosen player or tile.
import { Biography } from "../history/biography.js";
import { amountOf } from "../shared/art.js";
import { byId, html, render } from "../shared/dom.js";
import { needsBeside } from "../shared/guide.js";
import { cone, lookLine, tilesOf } from "../shared/sight.js";
import { eventOf, unitOf } from "../shared/types.js";
import { FACINGS, counted, grouped, ritualName } from "../shared/words.js";
import { fateStory, foreign, row, story, tileLink, unitLink } from "./stories.js";

/** @import { Log } from "../history/biography.js" */
/** @import { Playhead } from "../history/playhead.js" */
/** @import { Stage } from "../map/stage.js" */
/** @import { Child } from "../shared/dom.js" */
/** @import { GameEvent, Moment, News, Player, Ritual, Stock } from "../shared/types.js" */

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
  /** @type {string | undefined} The time of the Look whose tiles are on show. */
  #openLook;

  /** @param {() => void} onLoaded Called when there is more to show. */
  constructor(onLoaded) {
    this.#onLoaded = onLoaded;
  }

  /** @param {string} time */
  toggleLook(time) {
    this.#openLook = this.#openLook === time ? undefined : time;
  }

  /** @param {Moment} moment @param {Playhead} playhead @param {Stage} stage */
  show(moment, { tape, segment }, { selection, following }) {
    const panel = byId("inspector");
    if (!selection && panel.contains(document.activeElement)) byId("stage").focus();
    panel.hidden = !selection;
    if (!selection || !segment) return;
    if ("x" in selection) return render(panel, ...tile(moment, selection.x, selection.y));

    const id = selection.player;
    if (this.#biography?.player !== id || this.#biography.tape !== tape) this.#biography = new Biography(tape, id, this.#onLoaded);
    const player = moment.world.players.get(id);
    const log = this.#biography.upTo(segment, moment.unit, player?.team);
    if (player) return render(panel, ...portrait(moment, player, following), ...history(moment, log, this.#openLook));
    if (log.departure) return render(panel, ...epitaph(moment, log.departure), ...history(moment, log, this.#openLook));
    const mayBeForgotten = segment.head.forgotSomebody || tape.first > 0;
    const why = mayBeForgotten ? "Not in the game at this unit, and not among those who left lately." : "It has not joined the game by this unit.";
    render(panel, heading(`#${id}`), html("p", { class: "dim" }, log.complete ? why : "Loading…"));
  }
}

/** @param {Moment} moment @param {Ritual} ritual */
const timeLeft = ({ world, unit }, { time }) => counted(Math.max(0, unitOf(time) + world.game.ritualUnits - unit), "unit");

/** @param {Moment} moment @param {Ritual} ritual */
const countdown = (moment, ritual) => `${ritualName(ritual.level)}: ${timeLeft(moment, ritual)} to go`;

/** A ritual's needs beside a tile, whose players are counted as the rules count them. One that is under way has its `players`.
 * @param {Moment} moment @param {{x: number, y: number, level: number, players?: number[]}} ritual @param {Stock} [carried] */
function needsAt({ world }, { x, y, level, players }, carried) {
  const { requirements, ritualBinds, ritualOutlivesTheDead } = world.game;
  if (!requirements[level]) return [];
  const here = world.playersAt(x, y);
  const peers = here.filter((each) => each.level === level);
  const isLeftOut = (/** @type {Player} */ { id }) => (players ? !players.includes(id) : world.rituals.some((each) => each.players.includes(id)));
  const leftOut = ritualBinds ? peers.filter(isLeftOut).length : 0;
  const dead = ritualOutlivesTheDead && players && peers.length > 1 ? players.filter((id) => !world.players.has(id)).length : 0;
  return [
    ...needsBeside(world.game, level, { stock: world.stock(x, y), players: here.length + dead, peers: peers.length - leftOut + dead }, carried),
    leftOut > 0 && html("p", { class: "dim" }, `Not counted: ${counted(leftOut, "player")} of level ${level} ${players ? "who did not begin this ritual" : "in another ritual"}.`),
    dead > 0 && html("p", { class: "dim" }, `Still counted: ${counted(dead, "player")} who died in this ritual.`),
  ];
}

/** @param {Moment} moment @param {number} x @param {number} y */
function tile(moment, x, y) {
  const { world, colourOf, nameOf } = moment;
  const eggs = [...world.eggs.values()].filter((egg) => egg.x === x && egg.y === y);
  const players = world.playersAt(x, y);
  const links = players.map(({ id, team, level }) =>
    html("button", { class: "link", "data-key": id, "data-player": id, "--team": colourOf(team), title: nameOf(team) }, `#${id} (level ${level})`),
  );
  const past = (world.feed.get("rituals") ?? []).findLast(({ event }) => event.x === x && event.y === y);
  const rituals = world.rituals.filter((each) => each.x === x && each.y === y);
  const level = Math.max(0, ...players.map((each) => each.level).filter((each) => each < world.game.topLevel));
  return [
    heading(`Tile ${x},${y}`),
    amounts(world.stock(x, y)),
    html("p", { class: "dim" }, `${counted(players.length, "player")} · ${counted(eggs.length, "egg")}`),
    links.length > 0 && html("div", { class: "row crowd", "data-key": "crowd" }, ...links),
    ...rituals.flatMap((each) => [html("h3", {}, countdown(moment, each)), ...needsAt(moment, each)]),
    ...(level && !rituals.length ? [html("h3", {}, `For a ${ritualName(level)}`), ...needsAt(moment, { x, y, level })] : []),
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

/** A Look with its reply, which a click turns into tiles. @param {GameEvent} look @param {string} [openLook] */
function lookStory({ time, tiles }, openLook) {
  const [seen, isOpen] = [tilesOf(tiles), String(time) === openLook];
  return [html("button", { class: "link reply", "data-look": time, "aria-expanded": isOpen, title: "Show its tiles" }, "Look → ", html("samp", {}, lookLine(seen))), isOpen && cone(seen)];
}

/** @param {Moment} moment @param {Log} log @param {string} [openLook] @returns {Child[]} */
function history(moment, { entries, complete, clipped, departure }, openLook) {
  const note = !complete ? "Loading…" : clipped && "Older printed lines are left out. `zappy replay explain --player` has them all.";
  const rows = entries.filter((entry) => entry !== departure).map((entry) =>
    row(entry, moment, eventOf(entry).type === "Looked" ? lookStory(eventOf(entry), openLook) : story(entry, moment)),
  );
  return [
    html("h3", {}, `${departure ? "Last" : "Recent"} ${moment.world.game.explained ? "commands" : "actions"}`),
    html("ol", { class: "log", "data-key": "log" }, ...rows, note && html("li", { class: "dim" }, html("i"), note)),
  ];
}

/** @param {Moment} moment @param {Player} player @returns {Child[]} */
function nextRitual(moment, { id, x, y, level, inventory }) {
  const { rituals, game } = moment.world;
  if (!game.requirements[level]) return [];
  const isHere = (/** @type {Ritual} */ ritual) => ritual.x === x && ritual.y === y;
  const own = rituals.find((each) => each.level === level && isHere(each) && (each.players.includes(id) || !game.ritualBinds));
  if (own) return [html("h3", {}, countdown(moment, own)), ...needsAt(moment, own, inventory)];
  const left = rituals.find((each) => each.level === level && (each.held ?? each.players).includes(id));
  if (!left) return [html("h3", {}, `Next: the ${ritualName(level)}`), ...needsAt(moment, { x, y, level }, inventory)];
  const fate = game.explained ? ` It stays frozen for ${timeLeft(moment, left)}, and then gets ko unless it is pushed back.` : "";
  return [html("h3", {}, "Out of its ritual"), html("p", { class: "bad" }, `It is no longer on the tile of its ${ritualName(level)}, `, tileLink(left.x, left.y), ".", fate)];
}
