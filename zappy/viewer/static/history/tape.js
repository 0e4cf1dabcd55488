// One game's history. It holds a few segments, and fetches the others when they are wanted.
import { lastTickOf, unitOf } from "../shared/types.js";

/** @import { Game, Mistake, News, Sample, Segment, Update } from "../shared/types.js" */

const KEPT_SEGMENTS = 6;
const KEPT_MARKS = 2000;

export class Tape {
  /** @type {Map<number, Segment>} The least recently used first. */
  #segments = new Map();
  /** @type {number[]} Of the segments from `first` on. */
  #starts = [];
  #fetchPacked;

  /** @param {Game} game @param {(index: number) => Promise<BodyInit | null>} fetchPacked */
  constructor(game, fetchPacked) {
    this.game = game;
    this.#fetchPacked = fetchPacked;
    this.first = 0;
    this.end = 0;
    /** @type {News[]} */
    this.marks = [];
    /** @type {Sample[]} */
    this.samples = [];
    /** @type {Mistake[]} */
    this.mistakes = [];
  }

  get firstUnit() {
    return unitOf(this.#starts[0] ?? 0);
  }

  get lastUnit() {
    return unitOf(this.end);
  }

  /** The segment that is still growing. */
  get last() {
    return this.first + this.#starts.length - 1;
  }

  /** @param {Update} update */
  take({ now, segments, parts = [], marks, samples, mistakes }) {
    this.end = now ?? this.end;
    if (segments) {
      // Without its end, the segment that was growing has to be fetched whole.
      if (!parts.some((part) => part.closed)) this.#segments.delete(this.last);
      this.#starts = [...this.#starts.slice(segments.first - this.first), ...segments.starts];
      this.first = segments.first;
    }
    for (const { index, events, head } of parts) {
      if (head) this.#remember(index, { head, events });
      else for (const event of events) this.#segments.get(index)?.events.push(event);
    }
    if (marks) this.marks = [...this.marks, ...marks].slice(-KEPT_MARKS);
    if (samples) this.samples = [...this.samples.slice(0, samples.kept), ...samples.added];
    this.mistakes = mistakes ?? this.mistakes;
  }

  /** The segment that holds the last events of a unit. @param {number} unit */
  indexAt(unit) {
    return this.first + Math.max(0, this.#starts.findLastIndex((start) => start <= lastTickOf(unit)));
  }

  /** @param {number} index */
  held(index) {
    return this.#segments.get(index);
  }

  /** Undefined if the server has forgotten it or cannot be reached. @param {number} index */
  async load(index) {
    const segment = await this.peek(index);
    if (segment) this.#remember(index, segment);
    return segment;
  }

  /** Like `load`, but pushes no other segment out. @param {number} index @returns {Promise<Segment | undefined>} */
  async peek(index) {
    if (this.#segments.has(index)) return this.held(index);
    const packed = await this.#fetchPacked(index);
    const text = packed && new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"));
    return text ? new Response(text).json() : undefined;
  }

  /** @param {number} index @param {Segment} segment */
  #remember(index, segment) {
    this.#segments.delete(index);
    this.#segments.set(index, segment);
    for (const old of this.#segments.keys()) {
      if (this.#segments.size > KEPT_SEGMENTS && old !== this.last) this.#segments.delete(old);
    }
  }
}
