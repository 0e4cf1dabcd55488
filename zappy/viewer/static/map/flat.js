// The flat view: puts the map's layers together on a canvas.
import { GOLD, drawLabel } from "../shared/art.js";
import { byId, contextFor } from "../shared/dom.js";
import { wrapped } from "../shared/geometry.js";
import { Camera } from "./camera.js";
import { drawEffects, drawRituals, drawSight } from "./effects.js";
import { drawFigures } from "./figures.js";
import { Ground } from "./ground.js";

/** @import { Figures } from "./figures.js" */
/** @import { Hit, Sight } from "./stage.js" */
/** @typedef {Sight & {context: CanvasRenderingContext2D, camera: Camera}} Scene */

export class FlatView {
  camera = new Camera();
  /** @type {HTMLCanvasElement} */
  canvas = byId("map");
  isUnfolding = false;
  #ground = new Ground();

  /** @param {() => void} onWiped A browser that is short of memory may wipe its canvases. */
  constructor(onWiped) {
    this.canvas.addEventListener("contextrestored", () => {
      this.#ground = new Ground();
      onWiped();
    });
  }

  /** @param {number} left @param {number} top @param {Figures} figures @returns {Hit | undefined} */
  hit(left, top, figures) {
    const { columns, rows, wraps, scale } = this.camera;
    let [x, y] = this.camera.mapPoint(left, top);
    if (wraps) [x, y] = [wrapped(x, columns), wrapped(y, rows)];
    return figures.near(x, y, scale) ?? (x >= 0 && y >= 0 && x < columns && y < rows ? { x: Math.floor(x), y: Math.floor(y) } : undefined);
  }

  /** @param {Sight} sight */
  draw(sight) {
    const { camera, canvas } = this;
    const { world, chosen, marked } = sight;
    const context = contextFor(canvas, camera.width, camera.height, false);
    const scene = { ...sight, context, camera };
    this.#ground.update(world, camera);
    context.drawImage(this.#ground.canvas, 0, 0, canvas.width / devicePixelRatio, canvas.height / devicePixelRatio);
    context.save();
    if (camera.wraps) camera.forEachCopy(() => drawSeams(scene));
    else {
      context.beginPath();
      context.rect(Math.floor(camera.screenX(0)) - 6, Math.floor(camera.screenY(0)) - 6, Math.ceil(camera.columns * camera.scale) + 12, Math.ceil(camera.rows * camera.scale) + 12);
      context.clip();
    }
    camera.forEachCopy(() => {
      if (chosen) drawSight(scene, chosen.player);
      if (marked) drawMark(scene, marked);
      drawRituals(scene);
    });
    camera.forEachCopy(() => drawFigures(scene));
    context.restore();
    camera.forEachCopy(() => drawEffects(scene));
  }
}

/** Where the map's edges meet. @param {Scene} scene */
function drawSeams({ context, camera }) {
  const [left, top] = [Math.round(camera.screenX(0)), Math.round(camera.screenY(0))];
  context.fillStyle = `${GOLD}40`;
  context.fillRect(left, top, 1, camera.rows * camera.scale);
  context.fillRect(left, top, camera.columns * camera.scale, 1);
}

/** @param {Scene} scene @param {NonNullable<Sight["marked"]>} tile */
function drawMark({ context, camera, colourOf }, { x, y, graveOf }) {
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 });
  context.strokeRect(camera.screenX(x), camera.screenY(y), camera.scale, camera.scale);
  if (graveOf !== undefined) drawLabel(context, "✕", camera.screenX(x + 0.5), camera.screenY(y + 0.5), Math.max(18, camera.scale) * 0.7, colourOf(graveOf));
}
