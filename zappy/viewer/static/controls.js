// One table of what the user can do, for keys, buttons and the help overlay.
import { byId, html } from "./dom.js";
import { SPEEDS } from "./playhead.js";
import { TICKS } from "./types.js";

/** @import { Playhead } from "./playhead.js" */
/** @import { Stage } from "./stage.js" */
/** @typedef {(playhead: Playhead, stage: Stage, far: boolean) => unknown} Act */

const STEP_UNITS = 7;
const LEAP_UNITS = 100;

/** @param {number} sign @returns {Act} */
const step = (sign) => (playhead, _, far) => playhead.jump(playhead.position + sign * (far ? LEAP_UNITS : STEP_UNITS) * TICKS, true);

/** @param {number} sign @returns {Act} */
const changeSpeed = (sign) => (playhead) => playhead.setSpeed(SPEEDS[SPEEDS.indexOf(playhead.speed) + sign] ?? playhead.speed);

/** @param {number} sign @returns {Act} */
const toMark = (sign) => (playhead) => {
  const marks = playhead.tape.marks.filter((mark) => sign * (mark.time - playhead.position) > 0);
  const mark = marks.at(sign > 0 ? 0 : -1);
  return mark && playhead.jump(mark.time, true);
};

/** @type {Act} */
function nextPlayer({ world }, stage) {
  const ids = [...(world?.players.keys() ?? [])];
  return ids.length && stage.select({ player: ids[(ids.indexOf(stage.chosenPlayer ?? -1) + 1) % ids.length] });
}

/** @type {[name: string, keys: string[], shown: string, help: string, act: Act][]} A button's id or data-action is its name. */
const ACTIONS = [
  ["play", [" ", "k"], "Space", "Play or pause", (playhead) => playhead.toggle()],
  ["back", ["arrowleft"], "←", "Back 7 units; 100 with Shift", step(-1)],
  ["step", ["arrowright"], "→", "Forward 7 units; 100 with Shift", step(1)],
  ["earlier", [","], ",", "Previous ritual or death", toMark(-1)],
  ["later", ["."], ".", "Next ritual or death", toMark(1)],
  ["slower", ["["], "[", "Play slower", changeSpeed(-1)],
  ["faster", ["]"], "]", "Play faster", changeSpeed(1)],
  ["start", ["home"], "Home", "To the start", (playhead) => playhead.jump(0)],
  ["live", ["l", "end"], "L", "Back to live, or to the end", (playhead) => playhead.goLive()],
  ["zoom-in", ["+", "="], "+", "Zoom in", (_, stage) => stage.camera.zoom(1.4)],
  ["zoom-out", ["-"], "−", "Zoom out", (_, stage) => stage.camera.zoom(1 / 1.4)],
  ["zoom-fit", ["0"], "0", "Show the whole map", (_, stage) => stage.showAll()],
  ["next", ["n"], "N", "Inspect the next player", nextPlayer],
  ["follow", ["f"], "F", "Follow that player", (_, stage) => stage.toggleFollowing()],
  ["deselect", ["escape"], "Esc", "Close the inspector", (_, stage) => stage.select(null)],
  ["help-button", ["?", "h"], "?", "This help", () => byId("help").showModal()],
];

/** @param {() => Playhead | undefined} current @param {Stage} stage @param {(filter: string) => void} onFilter @param {() => void} onActed */
export function listenToControls(current, stage, onFilter, onActed) {
  byId("keys").append(...ACTIONS.flatMap(([, , shown, help]) => [html("dt", {}, html("kbd", {}, shown)), html("dd", {}, help)]));

  addEventListener("keydown", (event) => {
    const playhead = current();
    const action = ACTIONS.find(([, keys]) => keys.includes(event.key.toLowerCase()));
    const target = /** @type {HTMLElement} */ (event.target);
    // Space on a button that was reached by Tab presses that button.
    const taken = target.matches("select, input[type=number]") || (event.key === " " && target.matches("button"));
    // Ctrl with Alt is AltGr, which some keyboards need for [ and ].
    if (!playhead || !action || taken || byId("help").open || event.metaKey || event.ctrlKey !== event.altKey) return;
    event.preventDefault();
    action[4](playhead, stage, event.shiftKey);
    onActed();
  });

  addEventListener("click", (event) => {
    const playhead = current();
    const button = /** @type {HTMLElement} */ (event.target).closest("button");
    if (!playhead || !button) return;
    const { action = button.id, player, time, filter } = button.dataset;
    ACTIONS.find(([name]) => name === action)?.[4](playhead, stage, event.shiftKey);
    if (player) stage.select({ player: Number(player) });
    if (time) playhead.jump(Number(time), true);
    if (filter) onFilter(filter);
    if (event.detail) button.blur();
    onActed();
  });
}
