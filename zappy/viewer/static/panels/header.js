// The bar at the top, and the notice over the map: which game this is, and how it stands with it.
import { byId } from "../shared/dom.js";

/** @import { Playhead } from "../history/playhead.js" */
/** @import { Game, Update } from "../shared/types.js" */

/** @type {Record<string, string>} */
const STATE_WORDS = { running: "live", over: "finished", silent: "no answer" };
/** @type {Record<string, string>} */
const NOTICES = { waiting: "Waiting for the operator to start the game.", paused: "The game is paused on the server." };
const STANDING_STILL = ["paused", "paused?", "still"];

/** @param {Game} game */
export function showCaption({ width, height, title, caption }) {
  byId("title").textContent = caption.title || `${width}×${height} · ${title}`;
  byId("title").title = `${width}×${height} · ${title}`;
  byId("title").classList.toggle("given", Boolean(caption.title));
  document.title = `${caption.title || title} – Zappy`;
  Object.assign(byId("back-link"), { hidden: !caption.backUrl, href: caption.backUrl, textContent: `← ${caption.backLabel}` });
}

/** @param {Update} status @param {Playhead | undefined} playhead @param {string} problem The map's own. */
export function showStatus({ state, note, frequency, canSetSpeed }, playhead, problem) {
  const isBehind = playhead && !playhead.live && playhead.unit < playhead.tape.lastUnit;
  const isHeld = state === "running" && playhead && !playhead.playing;
  const isRewound = (isBehind && ["running", "over"].includes(state)) || isHeld;
  const word = isRewound ? "rewound" : (STATE_WORDS[state] ?? state);
  const words = isBehind && STANDING_STILL.includes(state) ? `rewound, ${word}` : word;
  if (byId("state").textContent !== words) [byId("state").textContent, byId("state").dataset.state] = [words, word];

  let notice = problem || (isBehind && ["replay", "over"].includes(state) ? "" : note || NOTICES[word]);
  const world = playhead?.world;
  if (!notice && world && !world.players.size && !world.ending) {
    notice = world.reached.size ? "No player is left." : word === "live" ? "Waiting for players to join." : "";
  }
  Object.assign(byId("notice"), { hidden: !notice, textContent: notice ?? "" });
  byId("notice").dataset.state = word;

  const field = byId("frequency");
  byId("game-speed").hidden = !canSetSpeed || !["running", ...STANDING_STILL].includes(state);
  field.dataset.actual = frequency ?? "";
  if (document.activeElement !== field) field.value = field.dataset.actual;
}

/** @param {(frequency: number) => void} setFrequency */
export function listenToFrequency(setFrequency) {
  const field = byId("frequency");
  field.addEventListener("change", () => {
    if (field.checkValidity() && field.value !== field.dataset.actual) setFrequency(field.valueAsNumber);
  });
  field.addEventListener("keydown", (/** @type {KeyboardEvent} */ { key }) => {
    if (key !== "Escape") return;
    field.value = field.dataset.actual;
    field.blur();
  });
  byId("game-speed").addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    field.blur();
  });
}
