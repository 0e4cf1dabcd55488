// Joins the link, the playhead and the views, and runs the frames.
import { readAddress, writeAddress } from "./address.js";
import { listenToControls } from "./controls.js";
import { connect } from "./history/link.js";
import { Playhead } from "./history/playhead.js";
import { Tape } from "./history/tape.js";
import { Stage } from "./map/stage.js";
import { Banner } from "./panels/banner.js";
import { showCharts } from "./panels/charts.js";
import { Feed } from "./panels/feed.js";
import { listenToFrequency, showCaption, showStatus } from "./panels/header.js";
import { Inspector } from "./panels/inspector.js";
import { showLegend } from "./panels/legend.js";
import { showMistakes } from "./panels/mistakes.js";
import { showScoreboard } from "./panels/scoreboard.js";
import { Timeline } from "./panels/timeline.js";
import { Projector } from "./projector.js";
import { palette } from "./shared/art.js";
import { byId, render } from "./shared/dom.js";
import { TICKS } from "./shared/types.js";
import { grouped } from "./shared/words.js";

/** @import { Moment, Update } from "./shared/types.js" */
/** @import { World } from "./history/world.js" */

const PANEL_MILLISECONDS = 200;
const LONGEST_FRAME_SECONDS = 0.25;

/** @type {Playhead | undefined} */
let playhead;
/** @type {Update} */
let status = { state: "connecting", note: "Connecting…", canSetSpeed: false };
/** @type {World | undefined} */
let panelsWorld;
let panelsUnit = -1;
let panelsDue = 0;
let lastFrame = 0;
/** Whether each new live game is shown from its start, as a lockstep match may be over before its tab has opened. */
let fromStart = false;

const refreshPanels = () => void (panelsDue = 0);
const stage = new Stage(refreshPanels);
const projector = new Projector(stage, () => playhead);
const feed = new Feed();
const banner = new Banner();
const inspector = new Inspector(refreshPanels);
const timeline = new Timeline(() => playhead, stage, refreshPanels);
const link = connect(takeUpdate);

/** @param {Update} update */
function takeUpdate(update) {
  const { game } = update;
  status = update;
  if (!game) return playhead?.tape.take(update);
  const tape = new Tape(game, (index) => link.fetchPacked(game.id, index));
  tape.take(update);
  if (playhead?.tape.game.id === game.id) {
    // The connection is new, and the game is not.
    playhead.tape = tape;
    return;
  }
  const isFirst = !playhead;
  playhead = new Playhead(tape, update.state === "replay");
  showCaption(game);
  showLegend(game);
  stage.select(null);
  stage.showAll();
  stage.directed = projector.on;
  if (isFirst) followAddress();
  else if (fromStart) playhead.jump(0);
  playhead.keepsPace = fromStart && !playhead.isReplay;
}

function followAddress() {
  if (!playhead) return;
  const { game, unit, selection, start, seconds, torus, projector: projects } = readAddress();
  const { id, width, height } = playhead.tape.game;
  fromStart = start;
  projector.seconds = seconds;
  projector.set(projects);
  stage.setTorus(torus);
  const isThisGame = playhead.isReplay || game === undefined || game === id;
  if (isThisGame && unit !== undefined) playhead.jump(unit, !projects);
  else if (start) playhead.jump(0);
  const offMap = selection && "x" in selection && !(selection.x >= 0 && selection.x < width && selection.y >= 0 && selection.y < height);
  stage.reveal(isThisGame && !offMap ? selection : null);
  if (projects && playhead.isReplay) projector.begin(playhead);
  refreshPanels();
}

/** @param {World} world @param {Playhead} playhead @returns {Moment} */
function momentOf(world, { unit, time, playing }) {
  const { names } = world.game.caption;
  const nameOf = (/** @type {string} */ team) => (Object.hasOwn(names, team) ? names[team] : team);
  return { world, unit, time: playing ? time : unit * TICKS, nameOf, colourOf: palette(world.teams, nameOf) };
}

/** @param {Moment} moment @param {Playhead} playhead */
function showPanels(moment, playhead) {
  const { tape, live, isReplay, position } = playhead;
  const { selection } = stage;
  showScoreboard(moment);
  showMistakes(moment, tape.mistakes);
  showCharts(moment, tape);
  banner.show(moment, stage.isChoiceHigh);
  inspector.show(moment, playhead, stage);
  feed.show(moment, projector.on);
  timeline.show(moment, playhead, status.state);
  projector.watchForEnd(playhead);
  link.setStudying(Boolean(selection) || !live);
  const game = isReplay ? undefined : tape.game.id;
  writeAddress({ game, unit: live ? undefined : position, selection, torus: stage.isTorus, projector: projector.on, seconds: projector.seconds, start: fromStart });
}

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  const seconds = Math.max(0, Math.min(LONGEST_FRAME_SECONDS, (now - lastFrame) / 1000));
  lastFrame = now;
  playhead?.advance(seconds);
  const world = playhead?.world;
  // A picture that stands still is never shown beside the panels of another unit.
  const hasStopped = playhead && !playhead.playing && playhead.unit !== panelsUnit;
  const panelsAreDue = now >= panelsDue || world !== panelsWorld || hasStopped;
  if (playhead && world) {
    const moment = momentOf(world, playhead);
    // The panels come first, since they decide how much room the map has.
    if (panelsAreDue) showPanels(moment, playhead);
    stage.draw(moment, seconds, playhead);
    render(byId("clock"), grouped(moment.unit));
  }
  if (panelsAreDue) {
    showStatus(status, playhead, stage.problem);
    [panelsDue, panelsWorld, panelsUnit] = [now + PANEL_MILLISECONDS, world, playhead?.unit ?? -1];
  }
}

listenToFrequency(link.setFrequency);
listenToControls(() => playhead && { playhead, stage, feed, banner, inspector, projector }, refreshPanels);
addEventListener("hashchange", followAddress);
requestAnimationFrame(frame);
