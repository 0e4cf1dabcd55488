// The few ways in which things are put on the torus: as solids, as light that lies on the ground or stands on it, and as text.
import { FONT, INK } from "../shared/art.js";
import { gridTriangles } from "./meshes.js";

/** @import { Mesh } from "./meshes.js" */
/** @import { Painter } from "./painter.js" */
/** @import { Spot, Surface, Vector } from "./surface.js" */
/** @typedef {[radius: number, height: number, alpha: number][]} Profile Goes round to make a ring, a disc or a column of light. */

const TURN = 2 * Math.PI;
const SHEET_PIXELS = 1024;
const TEXT_PIXELS = 60;
const LINE_PIXELS = 80;
const QUAD = gridTriangles(1, 1);
const TILE_PARTS = 4;

/** @type {Map<string, number[]>} */
const colours = new Map();

/** @param {string} colour Such as #ff7a45. */
function rgb(colour) {
  let parts = colours.get(colour);
  if (!parts) colours.set(colour, (parts = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) / 255)));
  return parts;
}

/** @param {Vector} point @param {Vector} direction @param {number} length */
export const moved = (point, direction, length) => [point[0] + direction[0] * length, point[1] + direction[1] * length, point[2] + direction[2] * length];

/** Texts in white with a dark edge, each painted once. */
export class TextSheet {
  canvas = Object.assign(document.createElement("canvas"), { width: SHEET_PIXELS, height: SHEET_PIXELS });
  hasChanged = false;
  #context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
  /** @type {Map<string, number[]>} Left, top and width. */
  #places = new Map();
  #free = [0, 0];

  /** Call it between frames. */
  makeRoom() {
    if (this.#free[1] < 0.7 * SHEET_PIXELS) return;
    this.#context.clearRect(0, 0, SHEET_PIXELS, SHEET_PIXELS);
    this.#places.clear();
    this.#free = [0, 0];
  }

  /** @param {string} text */
  placeOf(text) {
    let place = this.#places.get(text);
    if (place) return place;
    const context = Object.assign(this.#context, { font: `800 ${TEXT_PIXELS}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
    const width = Math.ceil(context.measureText(text).width + TEXT_PIXELS / 2);
    const [left, top] = this.#free[0] + width > SHEET_PIXELS ? [0, this.#free[1] + LINE_PIXELS] : this.#free;
    Object.assign(context, { lineJoin: "round", lineWidth: TEXT_PIXELS / 4.5, strokeStyle: INK, fillStyle: "#fff" });
    context.strokeText(text, left + width / 2, top + LINE_PIXELS / 2 + 3);
    context.fillText(text, left + width / 2, top + LINE_PIXELS / 2 + 3);
    [this.#free, this.hasChanged] = [[left + width, top], true];
    this.#places.set(text, (place = [left, top, width]));
    return place;
  }
}

export class Brush {
  #batches;
  #texts;

  /** @param {Surface} surface @param {Painter} painter @param {TextSheet} texts
   * @param {number} detail Below 1, things must look larger before they get their finer shapes. */
  constructor(surface, { batches }, texts, detail) {
    this.detail = detail;
    this.surface = surface;
    this.#batches = batches;
    this.#texts = texts;
    /** Light on the ground floats this high, since its straight edges would cut into the curve. */
    this.clearance = surface.camera.thingShare ** 2 * (0.04 + 0.03 / surface.tubeRadius) + surface.tubeRadius / 300;
  }

  /** @param {Mesh} mesh @param {Spot} spot @param {number} heading Clockwise from north. @param {number} size @param {string} colour
   * @param {number} [shine] @param {Vector} [shift] To its right, up and backwards, in its own size. */
  solid(mesh, { point, up, east, south }, heading, size, colour, shine = 0, shift = undefined) {
    const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
    const axes = [moved(moved([0, 0, 0], east, cos), south, sin), up, moved(moved([0, 0, 0], south, cos), east, -sin)];
    const origin = shift ? axes.reduce((sum, axis, at) => moved(sum, axis, shift[at] * size), point) : point;
    this.#batches.solids.mesh(mesh, origin, axes, size, rgb(colour), shine);
  }

  /** @param {number} rows @param {number} columns @param {string} colour @param {(row: number, column: number) => [Vector, number]} pointAndAlpha */
  #glow(rows, columns, colour, pointAndAlpha, covers = false) {
    const { glows } = this.#batches;
    const [detail, parts] = [[Number(covers), 0, 0], rgb(colour)];
    glows.begin(gridTriangles(rows, columns), (rows + 1) * (columns + 1));
    for (let row = 0; row <= rows; row++) {
      for (let column = 0; column <= columns; column++) {
        const [point, alpha] = pointAndAlpha(row, column);
        glows.vertex(point, detail, parts, alpha);
      }
    }
  }

  /** @param {number} east @param {number} south @param {number} [height] */
  #above(east, south, height = 0) {
    const { point, up } = this.surface.atOffset(east, south);
    return moved(point, up, this.clearance + height);
  }

  /** Light round a map point, which follows the ground. Its radii are in tiles, unless it `staysRound` on tiles that are stretched.
   * @param {number} x @param {number} y @param {Profile} profile @param {string} colour
   * @param {{staysRound?: boolean, covers?: boolean, from?: number, share?: number, sides?: number}} [options] `from` is clockwise from north, in turns. */
  ring(x, y, profile, colour, { staysRound = true, covers = false, from = 0, share = 1, sides = 32 } = {}) {
    const { surface } = this;
    const [east, south] = surface.offsetOf(x, y);
    const along = staysRound ? 1 / surface.lengthOfTileAt(east, south) : 1;
    const [wide, deep] = surface.camera.isUpright ? [1, along] : [along, 1];
    this.#glow(profile.length - 1, sides, colour, (row, column) => {
      const [[radius, height, alpha], angle] = [profile[row], (from + (share * column) / sides) * TURN];
      return [this.#above(east + wide * radius * Math.sin(angle), south - deep * radius * Math.cos(angle), height), alpha];
    }, covers);
  }

  /** A column of light, which stands straight. @param {Spot} spot @param {Profile} profile @param {string} colour */
  column({ point, up, east, south }, profile, colour) {
    const sides = 20;
    this.#glow(profile.length - 1, sides, colour, (row, column) => {
      const [[radius, height, alpha], angle] = [profile[row], (column / sides) * TURN];
      return [moved(moved(moved(point, up, height), east, radius * Math.sin(angle)), south, radius * Math.cos(angle)), alpha];
    });
  }

  /** Lights up a tile. @param {number} x @param {number} y @param {string} colour @param {number} alpha */
  tile(x, y, colour, alpha) {
    const [east, south] = this.surface.offsetOf(x + 0.5, y + 0.5);
    const inset = (/** @type {number} */ part) => 0.94 * (part / TILE_PARTS - 0.5);
    this.#glow(TILE_PARTS, TILE_PARTS, colour, (row, column) => [this.#above(east + inset(column), south + inset(row)), alpha]);
  }

  /** A small diamond of light that faces the viewer. @param {Vector} point @param {number} pixels @param {string} colour @param {number} alpha */
  spark(point, pixels, colour, alpha) {
    const reach = pixels / this.surface.scaleAt(point);
    this.#glow(1, 1, colour, (row, column) => [moved(point, [column - row, 1 - column - row, 0], reach), alpha]);
  }

  /** Text that faces the viewer. @param {string} text @param {Vector} point @param {number} pixels @param {string} colour
   * @param {number} [nearer] It is brought so much nearer, in front of what it names. @param {number} [alpha] */
  label(text, point, pixels, colour, nearer = 0, alpha = 1) {
    const centre = moved(point, point, -nearer / Math.hypot(...point));
    const [left, top, width] = this.#texts.placeOf(text);
    const size = pixels / TEXT_PIXELS / this.surface.scaleAt(centre);
    const { labels } = this.#batches;
    labels.begin(QUAD, 4);
    for (const [down, right] of [[0, 0], [0, 1], [1, 0], [1, 1]]) {
      const corner = moved(centre, [(right - 0.5) * width, (0.5 - down) * LINE_PIXELS, 0], size);
      labels.vertex(corner, [(left + right * width) / SHEET_PIXELS, (top + down * LINE_PIXELS) / SHEET_PIXELS, 0], rgb(colour), alpha);
    }
  }
}
