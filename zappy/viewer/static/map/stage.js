// The map, flat or as a torus, and what the user has chosen on it. The two views share all but their cameras.
import { byId } from "../shared/dom.js";
import { shortest } from "../shared/geometry.js";
import { TorusView } from "../torus/view.js";
import { Director } from "./director.js";
import { effectsAt } from "./effects.js";
import { Figures } from "./figures.js";
import { FlatView } from "./flat.js";
import { listenToGestures } from "./gestures.js";

/** @import { Moment, Selection } from "../shared/types.js" */
/** @import { Playhead } from "../history/playhead.js" */
/** @import { World } from "../history/world.js" */
/** @import { Effect } from "./effects.js" */
/** @import { Figure } from "./figures.js" */
/** @typedef {{x: number, y: number, graveOf?: string}} MarkedTile A chosen tile, or where a chosen player of that team died. */
/** @typedef {Moment & {figures: Figures, effects: Effect[], chosen?: Figure, marked?: MarkedTile}} Sight All that a view draws. */
/** @typedef {{x: number, y: number, id?: number}} Hit The tile under the pointer, or the player. */

const MOVE_UNITS = 7;
const FOLLOWING_SCALE = 56;
/** A key moves the map by this share of the view. */
const PAN_SHARE = 0.2;
/** So long after the last change, every figure has reached its place. */
const SETTLING_SECONDS = 0.8;
const PROBLEM_MILLISECONDS = 6000;

export class Stage {
  /** @type {Selection} */
  selection = null;
  following = false;
  /** Whether the camera finds the action by itself, until the user moves it. */
  directed = false;
  /** For a while, why the map is flat though the torus was asked for. */
  problem = "";
  #director = new Director();
  #mustReveal = false;
  /** Half of a torus is out of sight, so it opens on what is worth seeing. */
  #mustFindAction = false;
  #flat = new FlatView(() => (this.#inputs = []));
  /** @type {TorusView | undefined} */
  #torus;
  /** @type {FlatView | TorusView} */
  #view = this.#flat;
  #figures = new Figures();
  /** @type {World | undefined} */
  #world;
  /** @type {unknown[]} All that the picture depended on in the last frame. */
  #inputs = [];
  #unchangedSeconds = 0;
  #onChosen;

  /** @param {() => void} onChosen */
  constructor(onChosen) {
    this.#onChosen = onChosen;
    this.#listenTo(this.#flat);
  }

  get camera() {
    return this.#view.camera;
  }

  get isTorus() {
    return this.#view === this.#torus;
  }

  get chosenPlayer() {
    return this.selection && "player" in this.selection ? this.selection.player : undefined;
  }

  /** @returns {MarkedTile | undefined} */
  get #marked() {
    const { selection } = this;
    if (!selection || "x" in selection) return selection ?? undefined;
    if (this.#world?.players.has(selection.player)) return undefined;
    const death = this.#world?.feed.get("deaths")?.findLast(({ event }) => event.player === selection.player);
    return death?.figure && { x: death.figure[0], y: death.figure[1], graveOf: death.team };
  }

  /** The tile of what is chosen, if that is on the map now. */
  get #place() {
    return this.#marked ?? this.#world?.players.get(this.chosenPlayer ?? NaN);
  }

  /** The highest ritual, or else the highest player. */
  get #action() {
    const { rituals = [], players = new Map() } = this.#world ?? {};
    return (rituals.length ? rituals : [...players.values()]).toSorted((a, b) => b.level - a.level)[0];
  }

  /** Whether what is chosen lies in the upper half of the flat map's view. */
  get isChoiceHigh() {
    const [{ y, rows, wraps }, place] = [this.camera, this.#place];
    if (!place || this.isTorus) return false;
    return (wraps ? shortest(place.y + 0.5 - y, rows) : place.y + 0.5 - y) < 0;
  }

  /** @param {FlatView | TorusView} view */
  #listenTo(view) {
    const choose = (/** @type {number} */ left, /** @type {number} */ top) => {
      const { id, x, y } = view.hit(left, top, this.#figures) ?? {};
      // A click on a crowd chooses its tile, which lists them all.
      if (x === undefined || y === undefined) this.select(null);
      else this.select(id !== undefined && this.#world?.playersAt(x, y).length === 1 ? { player: id } : { x, y });
      this.#onChosen();
    };
    listenToGestures(view.canvas, () => view.camera, choose, (panned) => {
      this.directed = false;
      this.following &&= !panned;
    });
  }

  /** Without WebGL the map stays flat. @param {boolean} on */
  setTorus(on) {
    if (on === this.isTorus) return;
    if (on && !this.#torus) {
      this.#torus = TorusView.open(byId("stage"), () => this.#loseTorus("The browser has taken WebGL away from this page, so the map is flat again."));
      if (!this.#torus) return this.#loseTorus("The torus needs WebGL 2, which this browser does not offer, so the map stays flat.");
      this.#listenTo(this.#torus);
    }
    const old = this.#view;
    this.#view = (on && this.#torus) || this.#flat;
    this.#torus?.rollUp();
    const { x, y, fitted, scale } = old.camera;
    Object.assign(this.camera, { x, y, fitted, scale });
    [old.canvas.hidden, this.#view.canvas.hidden, this.#inputs] = [true, false, []];
    if (this.following) this.#closeIn();
    [this.#mustReveal, this.#mustFindAction] = [true, on && fitted];
    byId("torus").ariaPressed = on;
  }

  /** @param {string} why */
  #loseTorus(why) {
    const wasWanted = this.isTorus || !this.#torus;
    this.setTorus(false);
    this.#torus?.canvas.remove();
    this.#torus = undefined;
    if (wasWanted) this.problem = why;
    setTimeout(() => (this.problem = ""), PROBLEM_MILLISECONDS);
  }

  /** @param {Selection} selection */
  select(selection) {
    this.selection = selection;
    this.following &&= this.chosenPlayer !== undefined;
    // The inspector takes room from the map.
    this.#mustReveal ||= !this.isTorus;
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
    const pixels = PAN_SHARE * Math.min(camera.width, camera.height);
    this.following = this.directed = false;
    camera.drag(-across * pixels, -down * pixels);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.directed = false;
    this.camera.zoom(factor);
  }

  toggleFollowing() {
    this.following = !this.following && this.chosenPlayer !== undefined;
    if (this.following) this.#closeIn();
  }

  #closeIn() {
    this.zoom(Math.max(1, FOLLOWING_SCALE / this.camera.thingShare / this.camera.scale));
  }

  showAll() {
    this.following = this.directed = false;
    this.camera.fitted = true;
  }

  /** A choice may come with a jump in time, so its place is only looked up once that is over. */
  #bringChoiceIntoView() {
    const { camera } = this;
    const place = this.#place ?? (this.#mustFindAction ? this.#action : undefined);
    if (place && !camera.shows(place.x + 0.5, place.y + 0.5)) {
      camera.centre(place.x + 0.5, place.y + 0.5);
      this.directed &&= !this.selection;
    }
    this.#mustReveal = this.#mustFindAction = false;
  }

  /** For how long the picture has been right. A paused page should not keep a core busy.
   * @param {unknown[]} inputs @param {number} seconds */
  #restFor(inputs, seconds) {
    if (this.#view.isUnfolding || inputs.some((each, at) => each !== this.#inputs[at])) [this.#inputs, this.#unchangedSeconds] = [inputs, 0];
    else this.#unchangedSeconds += seconds;
    return this.#unchangedSeconds;
  }

  /** @param {Moment} moment @param {number} seconds Since the last frame. @param {Playhead} playhead */
  draw(moment, seconds, { unitsPerSecond, isSeeking }) {
    const { camera, selection } = this;
    const { world, time } = moment;
    const { canvas } = this.#view;
    camera.frame(canvas.clientWidth, canvas.clientHeight, world.game.width, world.game.height);

    const glide = Math.max(0.03, Math.min(0.14, MOVE_UNITS / unitsPerSecond / 2));
    this.#figures.move(world, world === this.#world ? 1 - Math.exp(-seconds / glide) : 1);
    this.#world = world;
    const chosen = this.#figures.byPlayer.get(this.chosenPlayer ?? NaN);
    if (chosen && this.following) camera.centre(chosen.x, chosen.y);
    else if (this.directed) this.#director.steer(moment, camera, seconds);
    if (this.#mustReveal && !isSeeking) this.#bringChoiceIntoView();
    camera.wraps = !camera.fitted && !this.directed;

    const wasSettled = this.#unchangedSeconds > SETTLING_SECONDS;
    const isSettled = this.#restFor([world, world.applied, time, unitsPerSecond, selection, ...camera.state], seconds) > SETTLING_SECONDS;
    if (wasSettled && isSettled) return;
    const effects = effectsAt(world, time, unitsPerSecond);
    this.#view.draw({ ...moment, figures: this.#figures, effects, chosen, marked: this.#marked }, seconds, isSettled);
  }
}
