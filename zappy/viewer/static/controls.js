// One table of what the user can do, for keys, buttons and the help overlay.
import { SPEEDS } from "./history/playhead.js";
import { byId, html } from "./shared/dom.js";
import { unitOf } from "./shared/types.js";

/**
 * @typedef {object} Parts
 * @property {import("./history/playhead.js").Playhead} playhead
 * @property {import("./map/stage.js").Stage} stage
 * @property {import("./panels/feed.js").Feed} feed
 * @property {import("./panels/banner.js").Banner} banner
 * @property {import("./panels/inspector.js").Inspector} inspector
 * @property {import("./projector.js").Projector} projector
 */
/** @typedef {(parts: Parts, shift: boolean) => void} Act */

const STEP_UNITS = 7;
const LEAP_UNITS = 100;

/** @param {number} sign @returns {Act} */
const step = (sign) => ({ playhead }, far) => playhead.jump(playhead.position + sign * (far ? LEAP_UNITS : STEP_UNITS), true);

/** @param {number} sign @returns {Act} */
const changeSpeed = (sign) => ({ playhead }) => playhead.setSpeed(SPEEDS[SPEEDS.indexOf(playhead.speed) + sign] ?? playhead.speed);

/** @param {number} sign @returns {Act} */
const toMark = (sign) => ({ playhead }) => {
  const units = playhead.tape.marks.map((mark) => unitOf(mark.time));
  const unit = units.filter((each) => each >= playhead.tape.firstUnit && sign * (each - playhead.position) > 0).at(sign > 0 ? 0 : -1);
  if (unit !== undefined) playhead.jump(unit, true);
};

/** @param {number} across @param {number} down @returns {Act} */
const go = (across, down) => ({ stage }, shift) => (shift ? stage.pan(across, down) : stage.selectNeighbour(across, down));

/** @type {Act} */
function nextPlayer({ playhead, stage }) {
  const ids = [...(playhead.world?.players.keys() ?? [])].sort((a, b) => a - b);
  if (ids.length) stage.reveal({ player: ids.find((id) => id > (stage.chosenPlayer ?? -Infinity)) ?? ids[0] });
}

/** @type {Act} */
function dismiss({ stage, banner, projector }) {
  if (stage.selection) stage.select(null);
  else if (banner.isShown) banner.close();
  else projector.set(false);
}

/** @type {[name: string, keys: string[], act: Act, shown?: string, help?: string][]} A button's id or data-action is its name. */
const ACTIONS = [
  ["play", [" ", "k"], ({ playhead }) => playhead.toggle(), "Space", "Play or pause"],
  ["back", ["arrowleft"], step(-1), "← →", "Back or forward 7 units; 100 with Shift"],
  ["step", ["arrowright"], step(1)],
  ["earlier", [","], toMark(-1), ", .", "Previous or next mark of the timeline"],
  ["later", ["."], toMark(1)],
  ["slower", ["["], changeSpeed(-1), "[ ]", "Play slower or faster"],
  ["faster", ["]"], changeSpeed(1)],
  ["start", ["home"], ({ playhead }) => playhead.jump(0), "Home", "To the start"],
  ["live", ["l", "end"], ({ playhead }) => playhead.goLive(), "L", "Back to live, or to the end"],
  // Z and Q stand where W and A do on a French keyboard.
  ["north", ["w", "z"], go(0, -1), "W A S D", "Inspect the next tile; with Shift, move the map"],
  ["west", ["a", "q"], go(-1, 0)],
  ["south", ["s"], go(0, 1)],
  ["east", ["d"], go(1, 0)],
  ["zoom-in", ["+", "="], ({ stage }) => stage.zoom(1.4), "+ −", "Zoom in or out"],
  ["zoom-out", ["-"], ({ stage }) => stage.zoom(1 / 1.4)],
  ["zoom-fit", ["0"], ({ stage }) => stage.showAll(), "0", "Show the whole map"],
  ["next", ["n"], nextPlayer, "N", "Inspect the next player"],
  ["follow", ["f"], ({ stage }) => stage.toggleFollowing(), "F", "Follow that player"],
  ["torus", ["t", "3"], ({ stage }) => stage.setTorus(!stage.isTorus), "T", "The world in 3D, as the torus that it is"],
  ["projector", ["p"], ({ projector }) => projector.set(!projector.on), "P", "Projector mode"],
  ["dismiss", ["escape"], dismiss, "Esc", "Close the inspector, the banner or projector mode"],
  ["deselect", [], ({ stage }) => stage.select(null)],
  ["close-banner", [], ({ banner }) => banner.close()],
  ["help-button", ["?", "h"], () => byId("help").showModal(), "?", "The guide, and these keys"],
];

/** Whether the focused control needs this key for itself. @param {KeyboardEvent} event */
function isTaken({ target, key }) {
  const control = /** @type {HTMLElement} */ (target);
  return control.matches("input[type=number]") || (key === " " && control.matches("button, summary"));
}

/** @param {() => Parts | undefined} current Undefined before the first game. @param {() => void} onActed */
export function listenToControls(current, onActed) {
  for (const [, , , shown, help] of ACTIONS) {
    if (shown) byId("keys").append(html("dt", {}, ...shown.split(" ").map((key) => html("kbd", {}, key))), html("dd", {}, help));
  }

  addEventListener("keydown", (event) => {
    const parts = current();
    const action = ACTIONS.find(([, keys]) => keys.includes(event.key.toLowerCase()));
    // Ctrl with Alt is AltGr, which some keyboards need for [ and ].
    if (!parts || !action || isTaken(event) || byId("help").open || event.metaKey || event.ctrlKey !== event.altKey) return;
    event.preventDefault();
    action[2](parts, event.shiftKey);
    onActed();
  });

  addEventListener("click", (event) => {
    const parts = current();
    const button = /** @type {HTMLElement} */ (event.target).closest("button");
    if (!parts || !button) return;
    const { action = button.id, player, tile, unit, filter, look } = button.dataset;
    ACTIONS.find(([name]) => name === action)?.[2](parts, event.shiftKey);
    if (unit) parts.playhead.jump(Number(unit), true);
    if (player) parts.stage.reveal({ player: Number(player) });
    if (tile) {
      const [x, y] = tile.split(",").map(Number);
      parts.stage.reveal({ x, y });
    }
    if (filter) parts.feed.toggle(filter);
    if (look) parts.inspector.toggleLook(look);
    // After a click with a pointer, Space should pause the game and not press the button again.
    if (event.detail) button.blur();
    else if ((player || tile) && parts.stage.selection) requestAnimationFrame(() => byId("inspector").focus());
    onActed();
  });
}
