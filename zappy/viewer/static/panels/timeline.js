// The bar under the map: its controls, and marks for rituals, deaths, pauses and the game's end.
import { SPEEDS } from "../history/playhead.js";
import { byId, contextFor, html } from "../shared/dom.js";
import { teamOf } from "../shared/ruling.js";
import { unitOf } from "../shared/types.js";
import { grouped } from "../shared/words.js";
import { plainHeadline } from "./stories.js";

/** @import { Playhead } from "../history/playhead.js" */
/** @import { Stage } from "../map/stage.js" */
/** @import { Moment, News, Selection } from "../shared/types.js" */
/** @typedef {{news: News, x: number, y: number}} Mark A mark as it is drawn, in pixels. */

const PLAY = "M8 5v14l11-7z";
const PAUSE = "M6.5 5h4v14h-4zm7 0h4v14h-4z";
// The slider's knob keeps its centre this far from each end.
const KNOB = 8;
const MARK_PIXELS = 9;
// Marks that would cover each other stand in rows, so that each can be hit.
const ROWS = 3;
/** How far from a mark a press still means it. */
const REACH = { mouse: 7, finger: 22 };
const SHAPES = {
  raised: new Path2D("M0-4.5 4.5 4h-9z"),
  failed: new Path2D("M0 3.5 3.5-3.5h-7z"),
  death: new Path2D("M-3-3 3 3M3-3-3 3"),
  pause: new Path2D("M-2-4v8M2-4v8"),
  end: new Path2D("M-3.5-3.5h7v7h-7z"),
};

/** @param {News} news */
const shapeOf = ({ topic, event }) => (topic === "end" ? "end" : topic === "pauses" ? "pause" : topic === "deaths" ? "death" : event.shortfall ? "failed" : "raised");

/** @param {News} news @returns {Selection} */
const subjectOf = ({ topic, event: { player, x, y } }) => (topic === "deaths" ? { player } : topic === "rituals" ? { x, y } : null);

export class Timeline {
  /** @type {HTMLInputElement} */
  #scrub = byId("scrub");
  /** @type {HTMLCanvasElement} */
  #canvas = byId("marks");
  /** @type {Mark[]} */
  #marks = [];
  /** @type {Moment | undefined} */
  #moment;
  #dragging = false;

  /** @param {() => Playhead | undefined} current @param {Stage} stage @param {() => void} onActed */
  constructor(current, stage, onActed) {
    const speed = byId("speed");
    speed.append(...SPEEDS.map((each) => html("option", { value: each }, `${each}×`)));
    speed.value = "1";
    speed.addEventListener("change", () => current()?.setSpeed(Number(speed.value)));
    this.#scrub.addEventListener("input", () => current()?.jump(this.#scrub.valueAsNumber));
    this.#scrub.addEventListener("pointerdown", () => (this.#dragging = true));
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (this.#dragging = false));
    this.#canvas.addEventListener("pointermove", (event) => {
      const news = this.#newsAt(event);
      this.#canvas.title = (news && this.#moment && plainHeadline(news, this.#moment)) || "";
    });
    // A browser gives a finger's tap to the nearest element that takes clicks, so the marks must take them.
    this.#canvas.addEventListener("click", () => {});
    this.#canvas.addEventListener("pointerup", (event) => {
      const news = this.#newsAt(event);
      if (!news) return;
      current()?.jump(unitOf(news.time), true);
      stage.reveal(subjectOf(news));
      onActed();
    });
  }

  /** Of the drawn marks within reach, the nearest. @param {PointerEvent} event */
  #newsAt({ offsetX, offsetY, pointerType }) {
    let [nearest, least] = [/** @type {News | undefined} */ (undefined), pointerType === "touch" ? REACH.finger : REACH.mouse];
    for (const { news, x, y } of this.#marks) {
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance <= least) [nearest, least] = [news, distance];
    }
    return nearest;
  }

  /** @param {Moment} moment @param {Playhead} playhead @param {string} state The server's. */
  show(moment, playhead, state) {
    const { tape, playing, live, position, isReplay } = playhead;
    this.#moment = moment;
    byId("timeline").inert = false;
    if (!this.#dragging) Object.assign(this.#scrub, { min: tape.firstUnit, max: tape.lastUnit, value: live ? tape.lastUnit : position });
    byId("end").textContent = grouped(tape.lastUnit);
    const speed = String(live ? 1 : playhead.speed);
    if (byId("speed").value !== speed) byId("speed").value = speed;
    byId("play-icon").setAttribute("d", playing ? PAUSE : PLAY);
    byId("play").ariaLabel = playing ? "Pause" : "Play";
    Object.assign(byId("live"), { hidden: isReplay, ariaPressed: live, textContent: state === "over" ? "End" : "Live" });
    byId("live").classList.toggle("on-air", live && state === "running");
    this.#drawMarks(moment, playhead);
  }

  /** @param {Moment} moment @param {Playhead} playhead */
  #drawMarks({ colourOf }, { tape: { marks, firstUnit, lastUnit } }) {
    const { clientWidth, clientHeight } = this.#canvas;
    const rowEnds = Array(ROWS).fill(-Infinity);
    this.#marks = marks.filter(({ time }) => unitOf(time) >= firstUnit).map((news) => {
      const x = KNOB + ((clientWidth - 2 * KNOB) * (unitOf(news.time) - firstUnit)) / Math.max(1, lastUnit - firstUnit);
      const free = rowEnds.findIndex((end) => x - end >= MARK_PIXELS);
      const row = free >= 0 ? free : rowEnds.indexOf(Math.min(...rowEnds));
      rowEnds[row] = x;
      return { news, x, y: clientHeight * (1 - (row + 0.5) / ROWS) };
    });
    const context = contextFor(this.#canvas, clientWidth, clientHeight);
    context.clearRect(0, 0, clientWidth, clientHeight);
    context.lineWidth = 1.5;
    for (const { news, x, y } of this.#marks) {
      const shape = shapeOf(news);
      context.save();
      context.translate(x, y);
      context.fillStyle = context.strokeStyle = colourOf(teamOf(news));
      if (shape === "raised" || shape === "end") context.fill(SHAPES[shape]);
      else context.stroke(SHAPES[shape]);
      context.restore();
    }
  }
}
