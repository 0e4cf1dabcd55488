// The game at one moment: a segment's head, with events folded into it. It must stay equal to the
// next segment's head, which zappy/viewer/history.py makes from the same events.
import { asRuled } from "../shared/ruling.js";
import { TICKS, eventOf, isNews } from "../shared/types.js";

/** @import { Egg, Entry, Game, GameEvent, Head, News, Player, Ritual, Stock } from "../shared/types.js" */

export class World {
  /** @param {Game} game @param {Head} head */
  constructor(game, { time, world: picture, feed, reached }) {
    this.game = game;
    /** The tick of the latest event. */
    this.time = time;
    /** How many events have been applied since the head. */
    this.applied = 0;
    this.teams = [...picture.team_names];
    /** @type {Stock[]} Column by column. */
    this.stocks = [...picture.stocks];
    /** @type {Map<number, Player>} */
    this.players = new Map(Object.values(picture.players).map((each) => [each.id, { ...each }]));
    /** @type {Map<number, Egg>} */
    this.eggs = new Map(Object.values(picture.eggs).filter((each) => !each.hatched).map((each) => [each.id, each]));
    this.hunger = picture.hunger ?? true;
    this.meals = new Map(Object.entries(picture.meals ?? {}).map(([id, meal]) => [Number(id), meal]));
    /** @type {Ritual[]} */
    this.rituals = [...(picture.rituals ?? [])];
    this.frequency = picture.frequency;
    /** @type {Map<string, News[]>} By topic, the oldest first. */
    this.feed = new Map(Object.entries(feed).map(([topic, rows]) => [topic, [...rows]]));
    /** When each team first had each level. A team is listed once a player has joined it. */
    this.reached = new Map(Object.entries(reached).map(([team, times]) => [team, { ...times }]));
    /** @type {Set<number>} Tiles that changed since the map last drew them. */
    this.changedTiles = new Set();
  }

  /** How the game ended, if it has by now. */
  get ending() {
    const played = this.feed.get("end")?.[0].event;
    return played && asRuled(played);
  }

  /** @param {number} x @param {number} y */
  stock(x, y) {
    return this.stocks[x * this.game.height + y];
  }

  /** By number. @param {number} x @param {number} y */
  playersAt(x, y) {
    return [...this.players.values()].filter((each) => each.x === x && each.y === y).sort((a, b) => a.id - b.id);
  }

  /** Undefined if its players are of several teams. @param {Ritual} ritual */
  teamOfRitual({ players }) {
    const teams = new Set(players.flatMap((id) => this.players.get(id)?.team ?? []));
    return teams.size === 1 ? [...teams][0] : undefined;
  }

  /** From 0 to 1. @param {Ritual} ritual @param {number} time */
  progressOf(ritual, time) {
    return Math.min(1, Math.max(0, time - ritual.time) / TICKS / this.game.ritualUnits);
  }

  /** Units until the player starves, as the server's /players counts them. @param {Player} player @param {number} unit */
  life({ id, inventory }, unit) {
    const { mealUnits, lastMealKills, explained } = this.game;
    if (!explained) return inventory[0] * mealUnits;
    const now = Math.max(unit * TICKS, this.time);
    const untilMeal = mealUnits - (now - (this.meals.get(id) ?? now)) / TICKS;
    return Math.floor(untilMeal) + Math.max(0, inventory[0] - Number(lastMealKills)) * mealUnits;
  }

  /** @param {Entry} entry */
  apply(entry) {
    this.time = entry.time;
    this.applied++;
    if (isNews(entry)) {
      const rows = this.feed.get(entry.topic) ?? [];
      if (rows.push(entry) > this.game.feedRows) rows.shift();
      this.feed.set(entry.topic, rows);
    }
    const event = eventOf(entry);
    const player = this.players.get(event.player);
    if (player) this.#applyToPlayer(event, player);
    this.#applyToMap(event);
  }

  /** @param {GameEvent} event @param {Player} player */
  #applyToPlayer(event, player) {
    switch (event.type) {
      case "Moved":
      case "Pushed":
        player.x = event.x;
        player.y = event.y;
        player.facing = event.facing;
        break;
      case "Ate":
        this.meals.set(player.id, event.time);
        player.inventory = event.inventory;
        break;
      case "InventoryChanged":
        player.inventory = event.inventory;
        break;
      case "LevelChanged":
        player.level = event.level;
        this.#noteLevel(player);
        break;
      case "Gone":
        this.players.delete(player.id);
        this.meals.delete(player.id);
    }
  }

  /** @param {GameEvent} event */
  #applyToMap(event) {
    const { time, x, y, team } = event;
    switch (event.type) {
      case "TileChanged":
        this.stocks[x * this.game.height + y] = event.stock;
        this.changedTiles.add(x * this.game.height + y);
        break;
      case "Hatched":
      case "Joined": {
        const { player: id, facing, level = 1, inventory, egg = id } = event;
        const player = { id, team, x, y, facing, level, inventory };
        this.players.set(id, player);
        if (this.hunger) this.meals.set(id, time);
        this.eggs.delete(egg);
        this.#noteLevel(player);
        break;
      }
      case "EggLaid":
        this.eggs.set(event.egg, { id: event.egg, team, x, y });
        break;
      case "EggBroken":
        this.eggs.delete(event.egg);
        break;
      case "RitualStarted":
        this.rituals.push(/** @type {GameEvent & Ritual} */ (event));
        break;
      case "RitualEnded": {
        const at = this.rituals.findIndex((each) => each.x === x && each.y === y && each.caller === event.caller);
        if (at >= 0) this.rituals.splice(at, 1);
        break;
      }
      case "Operate":
        if (event.action.type === "SetHunger") this.#setHunger(event.action.enabled);
        break;
      case "FrequencyChanged":
        this.frequency = event.frequency;
        break;
      case "TeamsNamed":
        this.teams = event.names;
    }
  }

  /** Hunger that comes back gives everybody a whole interval. @param {boolean} enabled */
  #setHunger(enabled) {
    if (enabled === this.hunger) return;
    this.hunger = enabled;
    this.meals = new Map(enabled ? [...this.players.keys()].map((id) => [id, this.time]) : []);
  }

  /** @param {Player} player */
  #noteLevel({ team, level }) {
    this.reached.set(team, { [level]: this.time, ...this.reached.get(team) });
  }
}
