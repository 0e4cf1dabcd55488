// Joins the link, the playhead and the views, and runs the frames.
import { ICONS, NO_TEAM, eggIcon, icon, palette } from "./art.js";
import { showCharts } from "./charts.js";
import { listenToControls } from "./controls.js";
import { byId, html, render } from "./dom.js";
import { Feed } from "./feed.js";
import { showInspector } from "./inspector.js";
import { connect } from "./link.js";
import { Playhead } from "./playhead.js";
import { showBanner, showScoreboard } from "./scoreboard.js";
import { Stage } from "./stage.js";
import { Tape } from "./tape.js";
import { Timeline } from "./timeline.js";
import { RESOURCES, units } from "./words.js";

/** @import { Update } from "./types.js" */
/** @import { Moment } from "./stage.js" */
/** @import { World } from "./world.js" */

const PANEL_MILLISECONDS = 200;
const LONGEST_FRAME_SECONDS = 0.25;
/** @type {Record<string, string>} */
const STATE_WORDS = { running: "live", over: "finished" };

/** @type {Playhead | undefined} */
let playhead;
/** @type {Update} */
let status = { state: "connecting", note: "Connecting…", canSetSpeed: false };
/** @type {World | undefined} */
let panelsWorld;
let panelsDue = 0;
let lastFrame = 0;

const refreshPanels = () => (panelsDue = 0);
const stage = new Stage(refreshPanels);
const feed = new Feed();
const timeline = new Timeline(() => playhead);
const link = connect(takeUpdate);

/** @param {Update} update */
function takeUpdate(update) {
  const { game } = update;
  status = update;
  if (game) {
    const tape = new Tape(game, (index) => link.fetchPacked(game.id, index));
    tape.take(update);
    playhead = new Playhead(tape, update.state === "replay");
    // A lockstep match may be over before its tab has opened.
    if (location.hash === "#start") {
      playhead.jump(0);
      playhead.keepsPace = true;
    }
    stage.select(null);
    stage.showAll();
    byId("title").textContent = `${game.width}×${game.height} · ${game.title}`;
  } else {
    playhead?.tape.take(update);
  }
}

function showStatus() {
  const { state, note, frequency, canSetSpeed } = status;
  const world = playhead?.world;
  const rewound = state === "running" && !playhead?.live;
  const word = rewound ? "rewound" : (STATE_WORDS[state] ?? state);
  byId("state").textContent = byId("state").dataset.state = word;

  let notice = state === "replay" && (playhead?.time ?? 0) < (playhead?.tape.end ?? 0) ? "" : note;
  if (!notice && state === "waiting") notice = "Waiting for the operator to start the game.";
  if (!notice && word === "live" && !world?.players.size) notice = "Waiting for players to join.";
  Object.assign(byId("notice"), { hidden: !notice, textContent: notice });

  byId("game-speed").hidden = !canSetSpeed || !["running", "paused"].includes(state);
  if (document.activeElement !== byId("frequency")) byId("frequency").value = frequency ?? "";
}

/** @param {Moment} moment @param {Playhead} playhead */
function showPanels(moment, playhead) {
  showScoreboard(moment, playhead.tape.samples);
  showBanner(moment, playhead.tape.marks);
  showInspector(moment, stage.selection, stage.following);
  showCharts(moment, playhead.tape);
  feed.show(moment, playhead.tape.marks);
  timeline.show(moment, playhead);
}

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  const seconds = Math.min(LONGEST_FRAME_SECONDS, (now - lastFrame) / 1000);
  lastFrame = now;
  playhead?.advance(seconds);
  const world = playhead?.world;
  const panelsAreDue = now >= panelsDue || world !== panelsWorld;
  if (playhead && world) {
    const moment = { world, time: playhead.time, colourOf: palette(world.teams) };
    stage.draw(moment, seconds, playhead.unitsPerSecond);
    render(byId("clock"), units(playhead.time));
    if (panelsAreDue) showPanels(moment, playhead);
  }
  if (panelsAreDue) {
    showStatus();
    [panelsDue, panelsWorld] = [now + PANEL_MILLISECONDS, world];
  }
}

byId("legend").append(
  ...[...ICONS, eggIcon(NO_TEAM)].map((layers, at) => html("span", { class: "amount" }, icon(layers), RESOURCES[at] ?? "egg")),
);
for (const name of ["submit", "change"]) {
  byId("game-speed").addEventListener(name, (/** @type {Event} */ event) => {
    event.preventDefault();
    if (name === "submit") byId("frequency").blur();
    else if (byId("frequency").checkValidity()) link.setFrequency(byId("frequency").valueAsNumber);
  });
}
listenToControls(() => playhead, stage, (filter) => feed.toggle(filter), refreshPanels);
requestAnimationFrame(frame);
