// Tiles and what lies on them, on a canvas of their own that is repainted only where it changes.
import { ICONS, INK, drawIcon, drawLabel } from "../shared/art.js";
import { contextFor } from "../shared/dom.js";

/** @import { Camera } from "./camera.js" */
/** @import { World } from "../history/world.js" */

const SHADES = ["#172134", "#1b263b"];
// Each resource keeps one place round the tile's edge, and leaves the middle to players.
export const PLACES = [[0.2, 0.2], [0.5, 0.17], [0.8, 0.2], [0.83, 0.5], [0.8, 0.8], [0.5, 0.83], [0.2, 0.8]];
// In pixels a tile.
const SHAPES_FROM = 15;
const AMOUNTS_FROM = 46;
const DOTS_FROM = 4;

export class Ground {
  canvas = document.createElement("canvas");
  #view = "";
  /** @type {World | undefined} */
  #world;

  /** @param {World} world @param {Camera} camera */
  update(world, camera) {
    const context = contextFor(this.canvas, camera.width, camera.height, false);
    const { width, height } = world.game;
    const view = camera.state.join();
    if (view === this.#view && world === this.#world) {
      camera.forEachCopy(() => world.changedTiles.forEach((at) => drawTile(context, world, camera, Math.floor(at / height), at % height)));
    } else {
      context.fillStyle = INK;
      context.fillRect(0, 0, camera.width, camera.height);
      camera.forEachCopy(() => {
        const [left, top] = camera.mapPoint(0, 0).map((edge) => Math.max(0, Math.floor(edge)));
        const [right, bottom] = camera.mapPoint(camera.width, camera.height);
        for (let x = left; x < Math.min(right, width); x++) {
          for (let y = top; y < Math.min(bottom, height); y++) drawTile(context, world, camera, x, y);
        }
      });
    }
    [this.#view, this.#world] = [view, world];
    world.changedTiles.clear();
  }
}

/** @param {CanvasRenderingContext2D} context @param {World} world @param {Camera} camera @param {number} x @param {number} y */
function drawTile(context, world, camera, x, y) {
  const { scale } = camera;
  const [left, top] = [Math.round(camera.screenX(x)), Math.round(camera.screenY(y))];
  context.fillStyle = SHADES[(x + y) % 2];
  context.fillRect(left, top, Math.round(camera.screenX(x + 1)) - left, Math.round(camera.screenY(y + 1)) - top);
  if (scale < DOTS_FROM) return;
  // The smaller the tiles, the more the resources recede, so that players still stand out.
  context.globalAlpha = scale < SHAPES_FROM ? 0.45 : scale < 28 ? 0.62 : 0.9;
  world.stock(x, y).forEach((amount, resource) => {
    if (!amount) return;
    const [across, down] = [left + PLACES[resource][0] * scale, top + PLACES[resource][1] * scale];
    if (scale < SHAPES_FROM) {
      context.fillStyle = ICONS[resource][0][0];
      context.fillRect(Math.floor(across - scale / 9), Math.floor(down - scale / 9), Math.round(scale / 4.5), Math.round(scale / 4.5));
      return;
    }
    drawIcon(context, ICONS[resource], across, down, Math.floor(scale * (scale < AMOUNTS_FROM ? 0.31 : 0.28)));
    if (amount > 1 && scale >= AMOUNTS_FROM) {
      const inward = (/** @type {number} */ place) => (place < 0.7 ? 0.11 : -0.11) * scale;
      drawLabel(context, amount > 99 ? "99+" : String(amount), across + inward(PLACES[resource][0]), down + inward(PLACES[resource][1]), Math.max(9, scale * 0.15), "#e8edf6");
    }
  });
  context.globalAlpha = 1;
}
