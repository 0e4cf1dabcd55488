// Chooses where a projector's camera looks: at the highest ritual, or else at the leading players.
import { TICKS } from "../shared/types.js";

/** @import { Camera } from "./camera.js" */
/** @import { Moment } from "../shared/types.js" */
/** @typedef {{x: number, y: number, scale: number}} Shot */

// An audience loses its way if the camera moves on sooner, and misses the outcome of a ritual.
const LEAST_SECONDS = 3;
const LINGER_SECONDS = 1.2;
const GLIDE_SECONDS = 0.45;

export class Director {
  /** @type {{x: number, y: number, level: number} | undefined} The tile in close-up. */
  #subject;
  #heldSeconds = Infinity;
  #idleSeconds = 0;

  /** Moves the camera a frame's way. @param {Moment} moment @param {Camera} camera @param {number} seconds */
  steer(moment, camera, seconds) {
    this.#choose(moment, seconds);
    const [shot, share] = [this.#shot(moment, camera), 1 - Math.exp(-seconds / GLIDE_SECONDS)];
    if (shot) camera.glide(shot.x, shot.y, shot.scale, share);
    else camera.glideOut(share, seconds);
  }

  /** @param {Moment} moment @param {number} seconds */
  #choose({ world, time }, seconds) {
    const subject = this.#subject;
    const goesOn = world.rituals.some(({ x, y }) => x === subject?.x && y === subject.y);
    this.#heldSeconds += seconds;
    this.#idleSeconds = goesOn ? 0 : this.#idleSeconds + seconds;
    if (world.ending) this.#subject = undefined;
    if (world.ending || this.#heldSeconds < LEAST_SECONDS || (subject && !goesOn && this.#idleSeconds < LINGER_SECONDS)) return;
    // One that is nearly over would end before the camera got there.
    const fresh = world.rituals.filter((each) => time - each.time < 0.7 * world.game.ritualUnits * TICKS);
    const best = fresh.toSorted((a, b) => b.level - a.level)[0];
    if (goesOn && subject && !(best?.level > subject.level)) return;
    if (best || subject) [this.#subject, this.#heldSeconds, this.#idleSeconds] = [best, best ? 0 : LEAST_SECONDS / 2, 0];
  }

  /** @param {Moment} moment @param {Camera} camera @returns {Shot | undefined} Nothing stands for the whole map. */
  #shot({ world }, camera) {
    const side = Math.min(camera.width, camera.height) / camera.thingShare;
    if (this.#subject) return { x: this.#subject.x + 0.5, y: this.#subject.y + 0.5, scale: Math.max(camera.fitScale, side / camera.closeTiles) };
    const [leader] = [...world.players.values()].sort((a, b) => b.level - a.level || a.id - b.id);
    if (leader && camera.fitScale < side * camera.thingShare * camera.smallestTile) return { x: leader.x + 0.5, y: leader.y + 0.5, scale: side * camera.smallestTile };
    return undefined;
  }
}
