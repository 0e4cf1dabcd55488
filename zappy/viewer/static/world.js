// The game at one moment: a snapshot, with events folded into it.
import { TICKS } from "./types.js";

/** @import { Game, GameEvent, Player, Egg, Ritual, Snapshot, Stock } from "./types.js" */
/** @typedef {{kind: string, time: number, x: number, y: number, team?: string, facing?: number, level?: number}} Effect */

const KEPT_DEEDS = 40;
const KEPT_NEWS = 80;
const KEPT_EFFECTS = 160;

const REPLIES = new Set(["Done", "Refused", "Ignored", "Overflowed", "Carrying", "Counted", "Located", "Pushed", "LevelChanged"]);
// Another server tells no replies, so there a player's log shows their effects.
const VISIBLE_DEEDS = new Set(["Moved", "Took", "Dropped", "Spoke", "Ejected", "ForkStarted", "LevelChanged"]);
/** @type {Record<string, string>} */
const NEWS = { Spoke: "broadcasts", Refused: "refusals", Ignored: "refusals", Overflowed: "refusals", Ejected: "ejects", Joined: "joins", Hatched: "joins", Adopted: "joins", Abandoned: "joins", ViewersTold: "server" };

/** @template T @param {T[]} list @param {T} item @param {number} most */
function keep(list, item, most) {
  if (list.push(item) > most) list.shift();
}

/** @template K @param {Map<K, GameEvent[]>} lists @param {K} key @param {GameEvent} event @param {number} most */
function file(lists, key, event, most) {
  if (!lists.has(key)) lists.set(key, []);
  keep(lists.get(key) ?? [], event, most);
}

export class World {
  /** @param {Game} game @param {Snapshot} snapshot */
  constructor(game, { picture, meals, rituals }) {
    this.game = game;
    this.teams = [...picture.team_names];
    /** @type {Stock[]} Column by column. */
    this.stocks = [...picture.stocks];
    /** @type {Map<number, Player>} */
    this.players = new Map(Object.values(picture.players).map((each) => [each.id, { ...each }]));
    /** @type {Map<number, Egg>} */
    this.eggs = new Map(Object.values(picture.eggs).filter((each) => !each.hatched).map((each) => [each.id, each]));
    this.meals = new Map(Object.entries(meals).map(([id, time]) => [Number(id), time]));
    /** @type {Ritual[]} */
    this.rituals = rituals;
    this.frequency = picture.frequency;
    this.winner = picture.winner;
    /** @type {Set<number>} Tiles that changed since the map last drew them. */
    this.changedTiles = new Set();
    /** @type {Map<number, GameEvent[]>} By player. */
    this.deeds = new Map();
    /** @type {Map<string, GameEvent[]>} By the feed's filter. */
    this.news = new Map();
    /** @type {Effect[]} */
    this.effects = [];
  }

  /** @param {number} x @param {number} y */
  stock(x, y) {
    return this.stocks[x * this.game.height + y];
  }

  /** @param {number} x @param {number} y */
  playersAt(x, y) {
    return [...this.players.values()].filter((each) => each.x === x && each.y === y);
  }

  /** Units until the player starves. @param {Player} player @param {number} time */
  life({ id, inventory }, time) {
    const { mealUnits, lastMealKills, explained } = this.game;
    if (!explained) return inventory[0] * mealUnits;
    const sinceMeal = ((time - (this.meals.get(id) ?? time)) / TICKS) % mealUnits;
    return Math.floor(mealUnits - sinceMeal) + Math.max(0, inventory[0] - Number(lastMealKills)) * mealUnits;
  }

  /** @param {GameEvent} event */
  apply(event) {
    const player = this.players.get(event.player);
    if ((this.game.explained ? REPLIES : VISIBLE_DEEDS).has(event.type) && player) {
      file(this.deeds, player.id, event, KEPT_DEEDS);
    }
    if (event.type in NEWS) file(this.news, NEWS[event.type], { team: player?.team, ...event }, KEPT_NEWS);
    if (player) this.#applyToPlayer(event, player);
    this.#applyToMap(event, player);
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
        break;
      case "Ejected":
        this.#show("eject", event, player, player);
        break;
      case "Gone":
        if (event.cause !== "disconnected") this.#show("death", event, player, player);
        for (const each of [this.players, this.meals, this.deeds]) each.delete(player.id);
    }
  }

  /** @param {GameEvent} event @param {Player | undefined} player */
  #applyToMap(event, player) {
    const { time, x, y, team } = event;
    switch (event.type) {
      case "TileChanged":
        this.stocks[x * this.game.height + y] = event.stock;
        this.changedTiles.add(x * this.game.height + y);
        break;
      case "Spoke":
        this.#show("sound", event, { x, y }, player);
        break;
      case "Hatched":
      case "Joined": {
        const { player: id, facing, level = 1, inventory, egg = id } = event;
        if (!this.teams.includes(team)) this.teams.push(team);
        this.players.set(id, { id, team, x, y, facing, level, inventory });
        this.meals.set(id, time);
        this.eggs.delete(egg);
        break;
      }
      case "EggLaid":
        this.eggs.set(event.egg, { id: event.egg, team, x, y });
        break;
      case "EggBroken":
        this.eggs.delete(event.egg);
        break;
      case "RitualStarted":
        this.rituals = [...this.#otherRituals(event), { time, x, y, level: event.level, caller: event.caller, players: event.players }];
        for (const id of event.players) file(this.deeds, id, event, KEPT_DEEDS);
        break;
      case "RitualEnded":
        this.rituals = this.#otherRituals(event);
        for (const id of event.failed) file(this.deeds, id, event, KEPT_DEEDS);
        this.#show(event.shortfall ? "failed" : "raised", event, { x, y }, this.players.get(event.raised[0]));
        break;
      case "FrequencyChanged":
        this.frequency = event.frequency;
        break;
      case "GameOver":
        this.winner = event.winner;
    }
  }

  /** @param {GameEvent} event */
  #otherRituals({ x, y, caller }) {
    return this.rituals.filter((each) => each.x !== x || each.y !== y || each.caller !== caller);
  }

  /** @param {string} kind @param {GameEvent} event @param {{x: number, y: number}} place @param {Player} [who] */
  #show(kind, { time, level }, { x, y }, who) {
    keep(this.effects, { kind, time, x, y, level, team: who?.team, facing: who?.facing }, KEPT_EFFECTS);
  }
}
