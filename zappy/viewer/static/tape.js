// One game's history. It holds a few segments, and fetches the others when they are wanted.

/** @import { Entry, Game, Sample, Segment, Update } from "./types.js" */

const KEPT_SEGMENTS = 6;
const KEPT_MARKS = 2000;
const KEPT_SAMPLES = 600;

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
    /** @type {Entry[]} */
    this.marks = [];
    /** @type {Sample[]} */
    this.samples = [];
  }

  get start() {
    return this.#starts[0] ?? 0;
  }

  /** The segment that is still growing. */
  get last() {
    return this.first + this.#starts.length - 1;
  }

  /** @param {Update} update */
  take({ now, segments, parts = [], marks, samples }) {
    this.end = now ?? this.end;
    if (segments) {
      // Without its end, the segment that was growing has to be fetched whole.
      if (!parts.some((part) => part.closed)) this.#segments.delete(this.last);
      this.#starts = [...this.#starts.slice(segments.first - this.first), ...segments.starts];
      this.first = segments.first;
    }
    for (const { index, events, snapshot } of parts) {
      if (snapshot) this.#remember(index, { snapshot, events });
      else for (const event of events) this.#segments.get(index)?.events.push(event);
    }
    if (marks) this.marks = [...this.marks, ...marks].slice(-KEPT_MARKS);
    if (samples) this.samples = thinned([...this.samples, ...samples]);
  }

  /** The segment that holds the last events up to a time. @param {number} time */
  indexAt(time) {
    return this.first + Math.max(0, this.#starts.findLastIndex((start) => start <= time));
  }

  /** @param {number} index */
  held(index) {
    return this.#segments.get(index);
  }

  /** Undefined if the server has forgotten it or cannot be reached. @param {number} index */
  async load(index) {
    const segment = this.held(index) ?? (await this.#unpack(index));
    if (segment) this.#remember(index, segment);
    return segment;
  }

  /** @param {number} index @returns {Promise<Segment | undefined>} */
  async #unpack(index) {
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

/** Keeps samples about evenly spaced in time, however long the game. @param {Sample[]} samples */
function thinned(samples) {
  if (samples.length <= KEPT_SAMPLES) return samples;
  const gap = (2 * samples[samples.length - 1][0]) / KEPT_SAMPLES;
  return samples.filter(([time], at) => !at || Math.floor(time / gap) > Math.floor(samples[at - 1][0] / gap));
}
