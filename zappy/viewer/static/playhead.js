// Which moment is shown, and how it moves: after the live game, at a chosen speed, or not at all.
import { TICKS } from "./types.js";
import { World } from "./world.js";

/** @import { Tape } from "./tape.js" */
/** @import { Segment } from "./types.js" */

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];

// Updates come in bursts. Trailing them by about this much makes live play smooth.
const LIVE_LAG_SECONDS = 0.2;
const RETRY_MILLISECONDS = 2000;

export class Playhead {
  /** @type {World | undefined} */
  world;
  time = 0;
  speed = 1;
  playing = true;
  /** Whether it waits at the end of the tape rather than going live, as a lockstep game would race away. */
  keepsPace = false;
  /** How fast the picture moves now, for animations that should last a while at any speed. */
  unitsPerSecond = 100;
  #index = 0;
  /** @type {Segment | undefined} */
  #segment;
  #folded = 0;
  /** @type {number | undefined} The time that a seek under way should end at. */
  #wanted;
  #notBefore = 0;
  #prefetched = -1;

  /** @param {Tape} tape @param {boolean} isReplay */
  constructor(tape, isReplay) {
    this.tape = tape;
    this.isReplay = isReplay;
    this.live = !isReplay;
    this.seek(isReplay ? 0 : tape.end);
  }

  /** Where the picture is, or is about to be. */
  get position() {
    return this.#wanted ?? this.time;
  }

  toggle() {
    this.playing = !this.playing;
    this.live = false;
    if (this.playing && this.isReplay && this.time >= this.tape.end) this.seek(0);
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.live = false;
  }

  goLive() {
    this.live = this.playing = !this.isReplay;
    this.seek(this.tape.end);
  }

  /** @param {number} time @param {boolean} [pause] */
  jump(time, pause = false) {
    this.live = false;
    this.playing &&= !pause;
    return this.seek(time);
  }

  /** @param {number} seconds Since the last frame. */
  advance(seconds) {
    if (this.#wanted !== undefined || performance.now() < this.#notBefore) return;
    const { end } = this.tape;
    if (!this.world) return void this.seek(this.live ? end : this.time);
    this.unitsPerSecond = this.world.frequency * (this.live ? 1 : this.speed);
    if (!this.playing) return;
    let time = this.time + seconds * this.unitsPerSecond * TICKS;
    if (this.live) {
      const gap = end - this.time;
      time = gap < TICKS ? end : this.time + gap * Math.min(1, seconds / LIVE_LAG_SECONDS);
    } else if (time >= end && !this.keepsPace) {
      this.live = this.playing = !this.isReplay;
    }
    if (!this.#foldUpTo(Math.min(time, end))) this.seek(this.live ? end : time);
    if (this.#index + 1 < this.tape.last && this.#prefetched !== this.#index + 1) {
      this.tape.load((this.#prefetched = this.#index + 1));
    }
  }

  /** @param {number} time */
  async seek(time) {
    const busy = this.#wanted !== undefined;
    this.#wanted = Math.max(this.tape.start, Math.min(time, this.tape.end));
    if (busy) return;
    for (let done = -1; done !== this.#wanted; ) {
      done = this.#wanted;
      if (!(await this.#rebuild(done))) this.#notBefore = performance.now() + RETRY_MILLISECONDS;
    }
    this.#wanted = undefined;
  }

  /** Starts a segment early, so that the logs have something in them. @param {number} time */
  async #rebuild(time) {
    const { tape } = this;
    const index = tape.indexAt(time);
    const [earlier, own] = await Promise.all([index > tape.first ? tape.load(index - 1) : undefined, tape.load(index)]);
    const segment = earlier ?? own;
    if (!own || !segment) return false;
    this.world = new World(tape.game, segment.snapshot);
    [this.#index, this.#segment, this.#folded] = [earlier ? index - 1 : index, segment, 0];
    this.#foldUpTo(time);
    return true;
  }

  /** False if that needs a segment that is not at hand. @param {number} time */
  #foldUpTo(time) {
    const { tape, world } = this;
    while (world && this.#segment) {
      const { events } = this.#segment;
      while (this.#folded < events.length && events[this.#folded].time <= time) world.apply(events[this.#folded++]);
      if (this.#index >= tape.indexAt(time)) break;
      // A segment that the tape has dropped may lack its end.
      if (tape.held(this.#index) !== this.#segment || !tape.held(this.#index + 1)) return false;
      [this.#segment, this.#folded] = [tape.held(++this.#index), 0];
    }
    this.time = time;
    return true;
  }
}
