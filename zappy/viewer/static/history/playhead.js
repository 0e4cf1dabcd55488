// Which unit is shown, and how that moves: after the live game, at a chosen speed, or not at all.
import { TICKS, lastTickOf, unitOf } from "../shared/types.js";
import { World } from "./world.js";

/** @import { Tape } from "./tape.js" */
/** @import { Segment } from "../shared/types.js" */

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];

// Updates come in bursts. Trailing them by about this much makes live play smooth.
const LIVE_LAG_SECONDS = 0.2;
const RETRY_MILLISECONDS = 2000;

export class Playhead {
  /** @type {World | undefined} With all events up to the end of `unit`. */
  world;
  /** @type {Segment | undefined} The one that holds the end of `unit`. */
  segment;
  /** In ticks. It moves between units, so that animations are smooth. */
  time = 0;
  speed = 1;
  /** @type {number | undefined} Units a second, in place of the game's frequency times `speed`. */
  pace;
  playing = true;
  /** Whether it waits at the end of the tape rather than going live, as a lockstep game would race away. */
  keepsPace = false;
  #index = 0;
  #folded = 0;
  /** @type {number | undefined} The time that a seek under way should end at. */
  #wanted;
  #notBefore = 0;
  #prefetched = -1;

  /** @param {Tape} tape It may be replaced by a newer one of the same game. @param {boolean} isReplay */
  constructor(tape, isReplay) {
    this.tape = tape;
    this.isReplay = isReplay;
    this.live = !isReplay;
    this.#seek(isReplay ? 0 : tape.end);
  }

  get unit() {
    return unitOf(this.time);
  }

  /** The unit that is shown, or is about to be. */
  get position() {
    return unitOf(this.#wanted ?? this.time);
  }

  get isSeeking() {
    return this.#wanted !== undefined;
  }

  /** How fast the picture moves, for animations that should last a while at any speed. */
  get unitsPerSecond() {
    if (!this.playing || this.world?.ending) return 0;
    const frequency = this.world?.frequency ?? 1;
    return this.live ? frequency : (this.pace ?? frequency * this.speed);
  }

  toggle() {
    this.playing = !this.playing;
    this.live = false;
    if (this.playing && this.isReplay && this.position >= this.tape.lastUnit) this.#seek(0);
  }

  /** @param {number} speed */
  setSpeed(speed) {
    [this.speed, this.pace, this.live] = [speed, undefined, false];
  }

  goLive() {
    this.#reachEnd();
    this.#seek(this.tape.end);
  }

  #reachEnd() {
    this.live = this.playing = !this.isReplay;
    if (this.live) this.speed = 1;
  }

  /** @param {number} unit @param {boolean} [pause] */
  jump(unit, pause = false) {
    this.live = false;
    this.playing &&= !pause;
    return this.#seek(unit * TICKS);
  }

  /** @param {number} seconds Since the last frame. */
  advance(seconds) {
    if (this.#wanted !== undefined || performance.now() < this.#notBefore) return;
    const { end } = this.tape;
    // The frame that reaches the end stops the play, and must still get there.
    const wasPlaying = this.playing;
    let time = this.time;
    if (this.live) {
      const gap = end - time;
      time = gap < TICKS ? end : time + gap * Math.min(1, seconds / LIVE_LAG_SECONDS);
    } else if (this.playing && this.world) {
      // Nothing follows a game's ending, though the tape may hold the rest of its unit.
      time = this.world.ending ? end : Math.min(end, time + seconds * this.unitsPerSecond * TICKS);
      // At a slower speed the tape's end is only met between two updates, as the game runs on ahead.
      const lagsBehind = !this.isReplay && this.speed < 1 && !this.world.ending;
      if (time === end && !this.keepsPace && !lagsBehind) this.#reachEnd();
    }
    // Even when paused: the newest unit of a live game may still be getting events.
    if (!this.#foldUpTo(time) && (wasPlaying || !this.world)) this.#seek(this.live ? end : time);
    if (this.playing && this.#index + 1 < this.tape.last && this.#prefetched !== this.#index + 1) {
      this.tape.load((this.#prefetched = this.#index + 1));
    }
  }

  /** @param {number} time */
  async #seek(time) {
    const busy = this.#wanted !== undefined;
    this.#wanted = Math.max(this.tape.firstUnit * TICKS, Math.min(time, this.tape.end));
    if (busy) return;
    for (let done = -1; done !== this.#wanted; ) {
      done = this.#wanted;
      const index = this.tape.indexAt(unitOf(done));
      const segment = await this.tape.load(index);
      if (!segment) {
        this.#notBefore = performance.now() + RETRY_MILLISECONDS;
        continue;
      }
      [this.world, this.segment, this.#index, this.#folded] = [new World(this.tape.game, segment.head), segment, index, 0];
      this.#foldSegment(done);
    }
    this.#wanted = undefined;
  }

  /** Returns false, having changed nothing, if that needs a segment that is not at hand. @param {number} time */
  #foldUpTo(time) {
    const { tape } = this;
    const last = tape.indexAt(unitOf(time));
    // A segment that the tape has dropped may lack its end.
    if (!this.world || tape.held(this.#index) !== this.segment) return false;
    for (let index = this.#index + 1; index <= last; index++) if (!tape.held(index)) return false;
    this.#foldSegment(time);
    while (this.#index < last) {
      [this.segment, this.#folded] = [tape.held(++this.#index), 0];
      this.#foldSegment(time);
    }
    return true;
  }

  /** @param {number} time */
  #foldSegment(time) {
    const events = this.segment?.events ?? [];
    const until = lastTickOf(unitOf(time));
    while (this.#folded < events.length && events[this.#folded].time <= until) this.world?.apply(events[this.#folded++]);
    this.time = time;
  }
}
