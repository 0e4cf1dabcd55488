// The map: puts its layers together, and knows what the user has chosen on it.
import { byId, contextFor } from "../shared/dom.js";
import { Camera } from "./camera.js";
import { Director } from "./director.js";
import { drawEffects, drawRituals, drawSight } from "./effects.js";
import { Figures } from "./figures.js";
import { Ground } from "./ground.js";

/** @import { Moment, Selection } from "../shared/types.js" */
/** @import { World } from "../history/world.js" */
/** @typedef {Moment & {context: CanvasRenderingContext2D, camera: Camera}} Scene */

const MOVE_UNITS = 7;
const FOLLOWING_SCALE = 56;
/** A key moves the map by this share of the view. */
const PAN_SHARE = 0.2;
/** So long after the last change, every figure has reached its place. */
const SETTLING_SECONDS = 0.8;

export class Stage {
  camera = new Camera();
  /** @type {Selection} */
  selection = null;
  following = false;
  /** Whether the camera finds the action by itself, until the user moves it. */
  directed = false;
  #director = new Director();
  #isNewlyChosen = false;
  #mustReveal = false;
  /** @type {HTMLCanvasElement} */
  #canvas = byId("map");
  #ground = new Ground();
  #figures = new Figures();
  /** @type {World | undefined} */
  #world;
  /** @type {unknown[]} All that the picture depended on in the last frame. */
  #inputs = [];
  #unchangedSeconds = 0;

  /** @param {() => void} onChosen */
  constructor(onChosen) {
    const choose = (/** @type {number} */ x, /** @type {number} */ y) => {
      this.select(this.#clicked(x, y));
      onChosen();
    };
    this.camera.listen(this.#canvas, choose, (panned) => {
      this.directed = false;
      this.following &&= !panned;
    });
    // A browser that is short of memory may wipe its canvases.
    this.#canvas.addEventListener("contextrestored", () => ([this.#ground, this.#inputs] = [new Ground(), []]));
  }

  get chosenPlayer() {
    return this.selection && "player" in this.selection ? this.selection.player : undefined;
  }

  /** The tile of what is chosen, if that is on the map now. */
  get #place() {
    return this.selection && "x" in this.selection ? this.selection : this.#world?.players.get(this.chosenPlayer ?? NaN);
  }

  /** A click on a crowd chooses its tile, which lists them all. @param {number} x @param {number} y @returns {Selection} */
  #clicked(x, y) {
    const world = this.#world;
    if (!world) return null;
    const player = this.#figures.near(x, y, this.camera.scale);
    if (player) return world.playersAt(player.x, player.y).length > 1 ? { x: player.x, y: player.y } : { player: player.id };
    return x >= 0 && y >= 0 && x < world.game.width && y < world.game.height ? { x: Math.floor(x), y: Math.floor(y) } : null;
  }

  /** @param {Selection} selection */
  select(selection) {
    this.selection = selection;
    this.following &&= this.chosenPlayer !== undefined;
    this.#isNewlyChosen = true;
  }

  /** Selects, and moves the map if that is out of view. @param {Selection} selection */
  reveal(selection) {
    this.select(selection);
    this.#mustReveal = true;
  }

  /** Selects the tile beside what is chosen, or else the one in the middle. @param {number} across @param {number} down */
  selectNeighbour(across, down) {
    if (!this.#world) return;
    const { width, height } = this.#world.game;
    const from = this.#place;
    const [x, y] = from ? [from.x + across, from.y + down] : [Math.floor(this.camera.x), Math.floor(this.camera.y)];
    this.reveal({ x: (x + width) % width, y: (y + height) % height });
  }

  /** @param {number} across @param {number} down */
  pan(across, down) {
    const { camera } = this;
    const tiles = (PAN_SHARE * Math.min(camera.width, camera.height)) / camera.scale;
    this.following = this.directed = false;
    camera.centre(camera.x + across * tiles, camera.y + down * tiles);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.directed = false;
    this.camera.zoom(factor);
  }

  toggleFollowing() {
    this.following = !this.following && this.chosenPlayer !== undefined;
    if (this.following) this.zoom(Math.max(1, FOLLOWING_SCALE / this.camera.scale));
  }

  showAll() {
    this.following = this.directed = false;
    this.camera.fitted = true;
  }

  /** A choice may come with a jump in time, so its place is only looked up when it is drawn. */
  #makeRoomForChoice() {
    const { camera } = this;
    const place = this.#place;
    if (place && this.#mustReveal && !camera.shows(place.x + 0.5, place.y + 0.5)) camera.centre(place.x + 0.5, place.y + 0.5);
    // The inspector takes the side of the map where it will not hide what it describes.
    if (place) byId("inspector").classList.toggle("right", camera.screenX(place.x) < camera.width * 0.45);
    this.#isNewlyChosen = this.#mustReveal = false;
  }

  /** Whether the picture on the canvas is still right. A paused page should not keep a core busy.
   * @param {unknown[]} inputs @param {number} seconds */
  #isAtRest(inputs, seconds) {
    if (inputs.some((each, at) => each !== this.#inputs[at])) [this.#inputs, this.#unchangedSeconds] = [inputs, 0];
    else if (this.#unchangedSeconds > SETTLING_SECONDS) return true;
    else this.#unchangedSeconds += seconds;
    return false;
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
    const chosen = this.#figures.byPlayer.get(this.chosenPlayer ?? NaN);
    if (chosen && this.following) camera.centre(chosen.x, chosen.y);
    else if (this.directed) this.#director.steer(moment, camera, seconds);
    if (this.#isNewlyChosen) this.#makeRoomForChoice();
    const view = [camera.x, camera.y, camera.scale, camera.width, camera.height, devicePixelRatio];
    if (this.#isAtRest([world, world.applied, moment.time, unitsPerSecond, selection, ...view], seconds)) return;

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
