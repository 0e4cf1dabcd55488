// One player's log up to a unit. It is read backwards through the segments, as each one's head
// says in which earlier segment the log goes on.
import { eventOf, isNews, lastTickOf } from "../shared/types.js";

/** @import { Entry, Head, News, Segment } from "../shared/types.js" */
/** @import { Tape } from "./tape.js" */
/** @typedef {{entries: Entry[], head: Pick<Head, "trails">}} Excerpt What a segment has on one player, the newest first. */
/**
 * @typedef {object} Log
 * @property {Entry[]} entries The newest first.
 * @property {News} [departure] If the player is gone.
 * @property {boolean} complete False while older segments are on their way.
 * @property {boolean} clipped Whether printed lines were left out.
 */

const KEPT_DEEDS = 40;
const KEPT_PRINTED = 200;
const KEPT_EXCERPTS = 300;

export class Biography {
  /** @type {Map<number, Excerpt | null>} By segment; null while it is being fetched. */
  #excerpts = new Map();
  #logged;

  /** @param {Tape} tape @param {number} player @param {() => void} onLoaded */
  constructor(tape, player, onLoaded) {
    this.tape = tape;
    this.player = player;
    this.onLoaded = onLoaded;
    this.#logged = new Set(tape.game.logged);
  }

  /** @param {Segment} segment The one that holds the end of `unit`. @param {number} unit
   * @param {string | undefined} team The player's, if it is alive then. @returns {Log} */
  upTo(segment, unit, team) {
    /** @type {Log} */
    const log = { entries: [], complete: true, clipped: false };
    let [deeds, printed] = [0, 0];
    if (this.#excerpts.size > KEPT_EXCERPTS) this.#excerpts.clear();
    for (let excerpt = this.#excerpt(segment, lastTickOf(unit)); ; ) {
      for (const entry of excerpt.entries) {
        const event = eventOf(entry);
        if (event.type === "Gone" && team === undefined && isNews(entry)) [log.departure, team] = [entry, entry.team];
        if (event.type !== "Printed") {
          log.entries.push(entry);
          if (++deeds === KEPT_DEEDS || event.type === "Joined" || event.type === "Hatched") return log;
        } else if (event.team === team) {
          if (++printed > KEPT_PRINTED) log.clipped = true;
          else log.entries.push(entry);
        }
      }
      const { [this.player]: own, any = -1 } = excerpt.head.trails;
      if (own === undefined) return log;
      const index = team === undefined || log.clipped ? own : Math.max(own, any);
      if (index < this.tape.first) return log;
      const earlier = this.#excerpts.get(index);
      if (earlier === undefined) this.#fetch(index);
      if (!earlier) return { ...log, complete: false };
      excerpt = earlier;
    }
  }

  /** @param {number} index */
  async #fetch(index) {
    this.#excerpts.set(index, null);
    const segment = await this.tape.peek(index);
    if (!segment) return;
    this.#excerpts.set(index, this.#excerpt(segment, Infinity));
    this.onLoaded();
  }

  /** @param {Segment} segment @param {number} until @returns {Excerpt} */
  #excerpt({ head, events }, until) {
    const entries = events.filter((entry) => {
      const { type, time, player, players, failed } = eventOf(entry);
      if (time > until || !this.#logged.has(type)) return false;
      return player === this.player || player === null || (players ?? failed)?.includes(this.player);
    });
    return { entries: entries.reverse(), head: { trails: head.trails } };
  }
}
