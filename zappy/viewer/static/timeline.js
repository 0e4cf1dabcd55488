// The bar under the map: its controls, and marks for rituals and deaths.
import { byId, contextFor, html } from "./dom.js";
import { SPEEDS } from "./playhead.js";
import { TICKS } from "./types.js";
import { units } from "./words.js";

/** @import { Playhead } from "./playhead.js" */
/** @import { Moment } from "./stage.js" */

const PLAY = "M8 5v14l11-7z";
const PAUSE = "M6.5 5h4v14h-4zm7 0h4v14h-4z";
// The slider's knob keeps its centre this far from each end.
const KNOB = 8;
/** @type {Record<string, Path2D>} */
const SHAPES = { raised: new Path2D("M0-5 4.5 4h-9z"), failed: new Path2D("M0 4 4-4h-8z"), death: new Path2D("M-3-3 3 3M3-3-3 3") };

export class Timeline {
  /** @type {HTMLInputElement} */
  #scrub = byId("scrub");
  /** @type {HTMLCanvasElement} */
  #marks = byId("marks");
  #dragging = false;

  /** @param {() => Playhead | undefined} current */
  constructor(current) {
    const speed = byId("speed");
    speed.append(...SPEEDS.map((each) => html("option", { value: each }, `${each}×`)));
    speed.addEventListener("change", () => current()?.setSpeed(Number(speed.value)));
    this.#scrub.addEventListener("input", () => current()?.jump(this.#scrub.valueAsNumber * TICKS));
    this.#scrub.addEventListener("pointerdown", () => (this.#dragging = true));
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (this.#dragging = false));
    this.#marks.addEventListener("pointermove", ({ offsetX }) => {
      const mark = this.#markAt(current(), offsetX);
      this.#marks.title = mark ? `${units(mark.time)}: ${mark.text}` : "";
    });
    this.#marks.addEventListener("click", ({ offsetX }) => {
      const mark = this.#markAt(current(), offsetX);
      if (mark) current()?.jump(mark.time, true);
    });
  }

  /** @param {Playhead} playhead @param {number} time */
  #across({ tape }, time) {
    return KNOB + ((this.#marks.clientWidth - 2 * KNOB) * (time - tape.start)) / Math.max(1, tape.end - tape.start);
  }

  /** @param {Playhead | undefined} playhead @param {number} left */
  #markAt(playhead, left) {
    return playhead?.tape.marks.findLast((mark) => Math.abs(this.#across(playhead, mark.time) - left) < 6);
  }

  /** @param {Moment} moment @param {Playhead} playhead */
  show({ colourOf }, playhead) {
    const { tape, playing, live } = playhead;
    if (!this.#dragging) {
      const [min, max, value] = [tape.start, tape.end, live ? tape.end : playhead.position].map((time) => Math.ceil(time / TICKS));
      Object.assign(this.#scrub, { min, max, value });
    }
    byId("end").textContent = units(tape.end);
    byId("speed").value = live ? 1 : playhead.speed;
    byId("play-icon").setAttribute("d", playing ? PAUSE : PLAY);
    byId("play").ariaLabel = playing ? "Pause" : "Play";
    Object.assign(byId("live"), { hidden: playhead.isReplay, ariaPressed: live });

    const { clientWidth, clientHeight } = this.#marks;
    const context = contextFor(this.#marks, clientWidth, clientHeight);
    context.clearRect(0, 0, clientWidth, clientHeight);
    context.lineWidth = 1.5;
    for (const { time, kind, team } of tape.marks) {
      if (time < tape.start || !(kind in SHAPES)) continue;
      context.save();
      context.translate(this.#across(playhead, time), clientHeight / 2);
      context.fillStyle = context.strokeStyle = colourOf(team);
      if (kind === "raised") context.fill(SHAPES[kind]);
      else context.stroke(SHAPES[kind]);
      context.restore();
    }
  }
}
