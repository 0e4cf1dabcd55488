// The map: puts its layers together, and knows what the user has chosen on it.
import { Camera } from "./camera.js";
import { byId, contextFor } from "./dom.js";
import { drawEffects, drawRituals, drawSight } from "./effects.js";
import { Figures } from "./figures.js";
import { Ground } from "./ground.js";

/** @import { Selection } from "./types.js" */
/** @import { World } from "./world.js" */
/** @typedef {{world: World, time: number, colourOf: (team?: string | null) => string}} Moment */
/** @typedef {Moment & {context: CanvasRenderingContext2D, camera: Camera}} Scene */

const MOVE_UNITS = 7;
const FOLLOWING_SCALE = 56;

export class Stage {
  camera = new Camera();
  /** @type {Selection} */
  selection = null;
  following = false;
  /** @type {HTMLCanvasElement} */
  #canvas = byId("map");
  #ground = new Ground();
  #figures = new Figures();
  /** @type {World | undefined} */
  #world;

  /** @param {() => void} onChosen */
  constructor(onChosen) {
    const choose = (/** @type {number} */ x, /** @type {number} */ y) => {
      const player = this.#figures.near(x, y, this.camera.scale);
      const { width = 0, height = 0 } = this.#world?.game ?? {};
      const onMap = x >= 0 && y >= 0 && x < width && y < height;
      this.select(player ? { player: player.id } : onMap ? { x: Math.floor(x), y: Math.floor(y) } : null);
      onChosen();
    };
    this.camera.listen(this.#canvas, choose, () => (this.following = false));
  }

  get chosenPlayer() {
    return this.selection && "player" in this.selection ? this.selection.player : undefined;
  }

  /** @param {Selection} selection */
  select(selection) {
    this.selection = selection;
    this.following &&= this.chosenPlayer !== undefined;
    // The inspector takes the side of the map where it will not hide what it describes.
    const place = selection && "x" in selection ? selection : this.#world?.players.get(this.chosenPlayer ?? -1);
    if (place) byId("inspector").classList.toggle("right", this.camera.screenX(place.x) < this.camera.width * 0.45);
  }

  toggleFollowing() {
    this.following = !this.following && this.chosenPlayer !== undefined;
    if (this.following) this.camera.zoom(Math.max(1, FOLLOWING_SCALE / this.camera.scale));
  }

  showAll() {
    this.following = false;
    this.camera.fitted = true;
  }

  /** @param {Moment} moment @param {number} seconds Since the last frame. @param {number} unitsPerSecond */
  draw(moment, seconds, unitsPerSecond) {
    const { camera, selection } = this;
    const { world } = moment;
    const { width, height } = world.game;
    camera.frame(this.#canvas.clientWidth, this.#canvas.clientHeight, width, height);
    const context = contextFor(this.#canvas, camera.width, camera.height, false);
    const scene = { ...moment, context, camera };

    const glide = Math.max(0.03, Math.min(0.14, MOVE_UNITS / unitsPerSecond / 2));
    this.#figures.move(scene, world === this.#world ? 1 - Math.exp(-seconds / glide) : 1);
    this.#world = world;
    const chosen = this.#figures.byPlayer.get(this.chosenPlayer ?? -1);
    if (chosen && this.following) camera.centre(chosen.x, chosen.y);

    this.#ground.update(world, camera);
    context.drawImage(this.#ground.canvas, 0, 0, this.#canvas.width / devicePixelRatio, this.#canvas.height / devicePixelRatio);
    context.save();
    context.beginPath();
    context.rect(Math.floor(camera.screenX(0)) - 6, Math.floor(camera.screenY(0)) - 6, Math.ceil(width * camera.scale) + 12, Math.ceil(height * camera.scale) + 12);
    context.clip();
    if (chosen) drawSight(scene, chosen.player);
    if (selection && "x" in selection) {
      Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 });
      context.strokeRect(camera.screenX(selection.x), camera.screenY(selection.y), camera.scale, camera.scale);
    }
    drawRituals(scene);
    this.#figures.draw(scene, this.chosenPlayer);
    context.restore();
    drawEffects(scene, unitsPerSecond);
  }
}
