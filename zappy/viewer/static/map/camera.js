// Which part of the flat map is in view.
import { clamped, shortest, wrapped } from "../shared/geometry.js";

const MARGIN = 14;
const LARGEST_TILE = 180;
/** A map that is one tile wide is not repeated without end. */
const MOST_COPIES_A_SIDE = 6;

export class Camera {
  /** The view's size in CSS pixels, the map point at its centre, and pixels a tile. */
  width = 0;
  height = 0;
  x = 0;
  y = 0;
  scale = 1;
  /** While true, the whole map stays in view as the window changes. */
  fitted = true;
  /** Whether the map goes on beyond its edges, as the world does. */
  wraps = false;
  /** On a projector, a close shot shows about so many tiles along the view's shorter side. */
  closeTiles = 9;
  /** Below this share of that side, a tile is too small for a room. */
  smallestTile = 1 / 22;
  columns = 1;
  rows = 1;

  /** @param {number} width @param {number} height @param {number} columns @param {number} rows */
  frame(width, height, columns, rows) {
    Object.assign(this, { width, height, columns, rows });
    if (this.fitted) this.fit();
  }

  fit() {
    [this.x, this.y, this.scale] = [this.columns / 2, this.rows / 2, this.fitScale];
  }

  /** The scale at which the whole map is in view. */
  get fitScale() {
    return Math.max(0.2, Math.min(LARGEST_TILE, (this.width - 2 * MARGIN) / this.columns, (this.height - 2 * MARGIN) / this.rows));
  }

  /** The share of a tile that the things on it are drawn for. */
  get thingShare() {
    return 1;
  }

  /** All that the picture depends on. */
  get state() {
    return [this.x, this.y, this.scale, this.width, this.height, Number(this.wraps), devicePixelRatio];
  }

  /** @param {number} x */
  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y */
  screenY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  /** @param {number} left @param {number} top */
  mapPoint(left, top) {
    return [(left - this.width / 2) / this.scale + this.x, (top - this.height / 2) / this.scale + this.y];
  }

  /** Calls `draw` for each copy of the map that is in view, as if that were the map itself. @param {() => void} draw */
  forEachCopy(draw) {
    const { x, y, columns, rows, scale, wraps } = this;
    const shifts = (/** @type {number} */ at, /** @type {number} */ pixels, /** @type {number} */ length) => {
      const most = wraps ? MOST_COPIES_A_SIDE : 0;
      // Rings and labels reach a little beyond their own copy.
      const [first, last] = [-1, 1].map((side) => clamped(Math.floor((at + side * (pixels / 2 / scale + 1)) / length), -most, most));
      return Array.from({ length: last - first + 1 }, (_, nth) => (first + nth) * length);
    };
    for (const across of shifts(x, this.width, columns)) {
      for (const down of shifts(y, this.height, rows)) {
        [this.x, this.y] = [x - across, y - down];
        draw();
      }
    }
    [this.x, this.y] = [x, y];
  }

  /** @param {number} x @param {number} y */
  centre(x, y) {
    this.fitted = false;
    [this.x, this.y] = [wrapped(x, this.columns), wrapped(y, this.rows)];
  }

  /** The map goes along with a pointer that has moved by so many pixels. @param {number} right @param {number} down */
  drag(right, down) {
    this.centre(this.x - right / this.scale, this.y - down / this.scale);
  }

  /** Whether a map point is in view, and not at its very edge. @param {number} x @param {number} y */
  shows(x, y) {
    const isWithin = (/** @type {number} */ offset, /** @type {number} */ length, /** @type {number} */ pixels) =>
      (Math.abs(this.wraps ? shortest(offset, length) : offset) + 0.5) * this.scale <= pixels / 2;
    return isWithin(x - this.x, this.columns, this.width) && isWithin(y - this.y, this.rows, this.height);
  }

  /** Goes a share of the way to a view, which is first moved so that it wastes no room beyond the map.
   * @param {number} x @param {number} y @param {number} scale @param {number} share */
  glide(x, y, scale, share) {
    const inside = (/** @type {number} */ at, /** @type {number} */ tiles, /** @type {number} */ pixels) => {
      const half = Math.min(tiles / 2, (pixels / 2 - MARGIN) / scale);
      return clamped(at, half, tiles - half);
    };
    [x, y] = [inside(x, this.columns, this.width), inside(y, this.rows, this.height)];
    // The ground is painted again whenever the view changes, so the camera must come to rest.
    if (Math.hypot(x - this.x, y - this.y) * scale < 0.5 && Math.abs(scale - this.scale) < 0.05) share = 1;
    this.fitted = false;
    [this.x, this.y, this.scale] = [x - (1 - share) * (x - this.x), y - (1 - share) * (y - this.y), scale - (1 - share) * (scale - this.scale)];
  }

  /** Goes a share of the way to a view of the whole map. @param {number} share @param {number} _seconds Since the last frame. */
  glideOut(share, _seconds) {
    this.glide(this.columns / 2, this.rows / 2, this.fitScale, share);
  }

  /** The map point under (left, top) stays there. @param {number} factor */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [x, y] = this.mapPoint(left, top);
    this.scale = Math.min(LARGEST_TILE, this.scale * factor);
    this.centre(x - (left - this.width / 2) / this.scale, y - (top - this.height / 2) / this.scale);
    this.fitted = factor < 1 && this.scale <= this.fitScale;
  }
}
