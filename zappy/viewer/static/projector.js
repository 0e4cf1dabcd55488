// The mode for a room: large type, few panels, and a camera that finds the action. A page that
// frames this one is told when the show begins and ends, and may pause it.
import { byId } from "./shared/dom.js";

/** @import { Playhead } from "./history/playhead.js" */
/** @import { Stage } from "./map/stage.js" */

// In units a second. A step takes 7 units, and a ritual 300.
const [SLOWEST, USUAL, FASTEST] = [20, 60, 400];

export class Projector {
  on = false;
  /** @type {number | undefined} How long a replay should take. */
  seconds;
  #stage;
  #toldEnd = false;

  /** @param {Stage} stage @param {() => Playhead | undefined} current */
  constructor(stage, current) {
    this.#stage = stage;
    addEventListener("message", ({ source, data }) => {
      const playhead = current();
      const isFromFrame = source === window.parent && source !== window;
      if (!this.on || !isFromFrame || !playhead?.isReplay) return;
      if (data?.zappy === "pause" || data?.zappy === "resume") playhead.playing = data.zappy === "resume";
    });
  }

  /** @param {boolean} on */
  set(on) {
    if (on === this.on) return;
    this.on = on;
    document.documentElement.classList.toggle("projector", on);
    byId("projector").ariaPressed = on;
    this.#stage.showAll();
    this.#stage.directed = on;
  }

  /** Plays a replay on, at a speed that people can follow. @param {Playhead} playhead */
  begin(playhead) {
    const units = playhead.tape.lastUnit;
    playhead.pace = this.seconds ? Math.max(SLOWEST, Math.min(FASTEST, units / this.seconds)) : USUAL;
    playhead.playing = true;
    this.#toldEnd = false;
    this.#tell({ zappy: "ready", seconds: Math.ceil((units - playhead.position) / playhead.pace) });
  }

  /** Call it once the panels show the playhead's unit. @param {Playhead} playhead */
  watchForEnd({ isReplay, unit, tape, world }) {
    const ended = isReplay ? unit >= tape.lastUnit : Boolean(world?.ending);
    if (ended && !this.#toldEnd) this.#tell({ zappy: "ended" });
    this.#toldEnd = ended;
  }

  /** The message holds nothing of the game, so any page may hear it. @param {object} message */
  #tell(message) {
    if (this.on && window.parent !== window) window.parent.postMessage(message, "*");
  }
}
