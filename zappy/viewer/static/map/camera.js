// Which part of the map is in view, and the gestures that change it.

const MARGIN = 14;
const LARGEST_TILE = 180;
const CLICK_SLOP = 5;

export class Camera {
  /** The view's size in CSS pixels, the map point at its centre, and pixels a tile. */
  width = 0;
  height = 0;
  x = 0;
  y = 0;
  scale = 1;
  /** While true, the whole map stays in view as the window changes. */
  fitted = true;
  #columns = 1;
  #rows = 1;

  /** @param {number} width @param {number} height @param {number} columns @param {number} rows */
  frame(width, height, columns, rows) {
    [this.width, this.height, this.#columns, this.#rows] = [width, height, columns, rows];
    if (this.fitted) [this.x, this.y, this.scale] = [columns / 2, rows / 2, this.fitScale];
  }

  /** The scale at which the whole map is in view. */
  get fitScale() {
    return Math.max(0.2, Math.min(LARGEST_TILE, (this.width - 2 * MARGIN) / this.#columns, (this.height - 2 * MARGIN) / this.#rows));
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

  /** @param {number} x @param {number} y */
  centre(x, y) {
    this.fitted = false;
    this.x = Math.max(0, Math.min(x, this.#columns));
    this.y = Math.max(0, Math.min(y, this.#rows));
  }

  /** Whether a map point is in view, and not at its very edge. @param {number} x @param {number} y */
  shows(x, y) {
    const [left, top, edge] = [this.screenX(x), this.screenY(y), this.scale / 2];
    return left >= edge && top >= edge && left <= this.width - edge && top <= this.height - edge;
  }

  /** Goes a share of the way to a view, which is first moved so that it wastes no room beyond the map.
   * @param {number} x @param {number} y @param {number} scale @param {number} share */
  glide(x, y, scale, share) {
    const inside = (/** @type {number} */ at, /** @type {number} */ tiles, /** @type {number} */ pixels) => {
      const half = Math.min(tiles / 2, (pixels / 2 - MARGIN) / scale);
      return Math.max(half, Math.min(at, tiles - half));
    };
    [x, y] = [inside(x, this.#columns, this.width), inside(y, this.#rows, this.height)];
    // The ground is painted again whenever the view changes, so the camera must come to rest.
    if (Math.hypot(x - this.x, y - this.y) * scale < 0.5 && Math.abs(scale - this.scale) < 0.05) share = 1;
    this.fitted = false;
    [this.x, this.y, this.scale] = [x - (1 - share) * (x - this.x), y - (1 - share) * (y - this.y), scale - (1 - share) * (scale - this.scale)];
  }

  /** The map point under (left, top) stays there. @param {number} factor */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [x, y] = this.mapPoint(left, top);
    this.scale = Math.min(LARGEST_TILE, this.scale * factor);
    this.centre(x - (left - this.width / 2) / this.scale, y - (top - this.height / 2) / this.scale);
    this.fitted = factor < 1 && this.scale <= this.fitScale;
  }

  /** @param {HTMLElement} element @param {(x: number, y: number) => void} onClick @param {(panned: boolean) => void} onMoved */
  listen(element, onClick, onMoved) {
    /** @type {Map<number, [number, number]>} */
    const pointers = new Map();
    let travelled = 0;
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(2 ** (-Math.sign(event.deltaY) * Math.min(0.3, Math.abs(event.deltaY) / 300)), event.offsetX, event.offsetY);
      onMoved(false);
    }, { passive: false });
    element.addEventListener("pointerdown", ({ pointerId, offsetX, offsetY }) => {
      element.setPointerCapture(pointerId);
      travelled = pointers.size ? Infinity : 0;
      pointers.set(pointerId, [offsetX, offsetY]);
    });
    element.addEventListener("pointermove", ({ pointerId, offsetX: left, offsetY: top }) => {
      const from = pointers.get(pointerId);
      if (!from) return;
      pointers.set(pointerId, [left, top]);
      travelled += Math.hypot(left - from[0], top - from[1]);
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
      if (other) {
        const apart = (/** @type {number[]} */ [x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
        this.zoom(apart([left, top]) / apart(from), ...other);
        onMoved(false);
      } else if (travelled > CLICK_SLOP) {
        this.centre(this.x - (left - from[0]) / this.scale, this.y - (top - from[1]) / this.scale);
        onMoved(true);
      }
    });
    element.addEventListener("pointerup", ({ pointerId, offsetX, offsetY }) => {
      const [x, y] = this.mapPoint(offsetX, offsetY);
      if (pointers.delete(pointerId) && travelled <= CLICK_SLOP) onClick(x, y);
    });
    element.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
  }
}
