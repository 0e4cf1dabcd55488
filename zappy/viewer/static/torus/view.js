// The world in 3D, as the torus that a map with wrapping edges is.
import { html } from "../shared/dom.js";
import { Brush, TextSheet } from "./brush.js";
import { drawChoice, drawEffect, drawPlayers, drawRituals, placeFigure } from "./life.js";
import { Orbit } from "./orbit.js";
import { Painter } from "./painter.js";
import { drawEggs, drawGround, drawResources, drawStars } from "./scenery.js";
import { Surface } from "./surface.js";

/** @import { Figures } from "../map/figures.js" */
/** @import { Hit, Sight } from "../map/stage.js" */

const ROLLING_SECONDS = 1.8;
// A computer that is too slow gets fewer pixels and simpler shapes while the picture moves.
const SLOW_FRAME_SECONDS = 1 / 27;
const QUICK_FRAME_SECONDS = 1 / 50;
const FRAMES_TO_JUDGE = 12;
const SHARPNESS_STEP = 0.85;
const LEAST_SHARPNESS = 0.6;
const MOST_SHARPNESS = 2;
/** A press means a player that is so near. */
const REACH_PIXELS = 12;

export class TorusView {
  camera = new Orbit();
  /** From 0 for the flat map to 1. */
  #rolled = 0;
  #painter;
  #texts = new TextSheet();
  /** Canvas pixels for each CSS pixel. */
  #sharpness = MOST_SHARPNESS;
  /** @type {number[]} */
  #frameSeconds = [];

  /** Returns nothing if the browser has no WebGL 2. @param {HTMLElement} parent @param {() => void} onLost */
  static open(parent, onLost) {
    const canvas = /** @type {HTMLCanvasElement} */ (html("canvas", { id: "world" }));
    // Without a graphics card, smooth edges would halve the frame rate.
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: hasGraphicsCard() });
    if (!gl) return undefined;
    canvas.addEventListener("webglcontextlost", onLost);
    parent.prepend(canvas);
    return new TorusView(canvas, gl);
  }

  /** @param {HTMLCanvasElement} canvas @param {WebGL2RenderingContext} gl */
  constructor(canvas, gl) {
    this.canvas = canvas;
    this.#painter = new Painter(gl);
  }

  get isUnfolding() {
    return this.#rolled < 1;
  }

  /** Begins with the flat map, and rolls that up. */
  rollUp() {
    this.#rolled = Number(matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  /** @param {number} left @param {number} top @param {Figures} figures @returns {Hit | undefined} */
  hit(left, top, figures) {
    const surface = new Surface(this.camera, 1);
    const [right, down] = [left - this.camera.width / 2, top - this.camera.height / 2];
    const ground = surface.under(right, down);
    const pressed = [...figures.byPlayer.values()].flatMap((figure) => {
      const { middle, size } = placeFigure(surface, figure);
      const [x, y] = surface.onScreen(middle);
      const apart = Math.hypot(x - right, y - down);
      if (middle[2] >= 0 || apart > Math.max(REACH_PIXELS, 0.4 * size * surface.scaleAt(middle))) return [];
      const isHidden = (surface.under(x, y)?.depth ?? Infinity) < -middle[2] - size / 2;
      return isHidden ? [] : { apart, player: figure.player };
    });
    return pressed.sort((a, b) => a.apart - b.apart)[0]?.player ?? (ground && { x: Math.floor(ground.x), y: Math.floor(ground.y) });
  }

  /** @param {number} seconds */
  #adjustSharpness(seconds) {
    const most = Math.min(MOST_SHARPNESS, devicePixelRatio);
    if (this.#frameSeconds.push(seconds) === FRAMES_TO_JUDGE) {
      const usual = this.#frameSeconds.splice(0).sort((a, b) => a - b)[FRAMES_TO_JUDGE / 2];
      this.#sharpness *= usual > SLOW_FRAME_SECONDS ? SHARPNESS_STEP : usual < QUICK_FRAME_SECONDS ? 1 / SHARPNESS_STEP : 1;
    }
    this.#sharpness = Math.min(most, Math.max(LEAST_SHARPNESS, this.#sharpness));
  }

  /** @param {Sight} sight @param {number} seconds Since the last frame. @param {boolean} isLast Whether this picture will stay. */
  draw(sight, seconds, isLast) {
    const { camera, canvas } = this;
    this.#rolled = Math.min(1, this.#rolled + seconds / ROLLING_SECONDS);
    this.#adjustSharpness(seconds);
    // More pixels than the screen has give a still picture smooth edges on any computer.
    const [width, height] = [camera.width, camera.height].map((length) => Math.max(1, Math.round(length * (isLast ? MOST_SHARPNESS : this.#sharpness))));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    const surface = new Surface(camera, this.#rolled);
    const brush = new Brush(surface, this.#painter, this.#texts, isLast ? 1 : Math.min(1, this.#sharpness) ** 2);
    this.#texts.makeRoom();
    drawStars(brush);
    drawGround(surface, this.#painter.batches.ground);
    for (const draw of [drawResources, drawEggs, drawChoice, drawPlayers, drawRituals]) draw(brush, sight);
    for (const effect of sight.effects) drawEffect(brush, sight, effect);
    if (this.#texts.hasChanged) this.#painter.useTexts(this.#texts.canvas);
    this.#texts.hasChanged = false;
    this.#painter.paint(surface);
  }
}

function hasGraphicsCard() {
  const gl = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  if (!gl) return false;
  // Not every browser counts its own software among the caveats. Chromium names it only through an extension.
  const name = gl.getParameter(gl.RENDERER);
  const extension = name === "WebKit WebGL" && gl.getExtension("WEBGL_debug_renderer_info");
  const isSoftware = /swiftshader|llvmpipe|software|basic render/i.test(extension ? gl.getParameter(extension.UNMASKED_RENDERER_WEBGL) : name);
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return !isSoftware;
}
