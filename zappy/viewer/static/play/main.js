// The page of `zappy play`: joins the link, the controls and the panels.
import { byId, render } from "../shared/dom.js";
import { howToWin } from "../shared/guide.js";
import { keepSocket } from "../shared/socket.js";
import { listenToControls } from "./controls.js";
import { showHeader, showLook, showNews, showNotes, showQueue, showRitual, showSounds, showStock, showWire } from "./panels.js";

/** @import { State } from "./types.js" */

/** @type {State | undefined} */
let state;
let trouble = "";
let messagesSent = 0;

const sendText = keepSocket(
  (update) => {
    [state, trouble] = [update, ""];
    show();
  },
  (kind) => {
    trouble = kind === "silent" ? "zappy play has stopped answering." : "zappy play has ended. Start it again to play on.";
    show();
  },
  () => (messagesSent = 0),
);

const isIdle = () => Boolean(state && state.taken === messagesSent && !state.unsent.length && (state.whyOut || (state.player && !state.player.pending.length && !state.player.isInRitual)));

/** @param {object} message */
function send(message) {
  if (sendText(JSON.stringify(message))) messagesSent++;
  byId("field").ariaBusy = !isIdle();
}

function show() {
  if (!state) return;
  showHeader(state, trouble);
  showNews(state, trouble);
  for (const showPart of [showNotes, showLook, showQueue, showStock, showRitual, showSounds, showWire]) showPart(state);
  render(byId("guide"), ...howToWin(state.rules));
  if (state.taken === messagesSent) byId("refresh").checked = state.refreshes;
  byId("field").ariaBusy = !isIdle();
  for (const id of ["controls", "say", "type"]) byId(id).inert = Boolean(trouble || state.whyOut || !state.player || !state.canAct);
  byId("refresh").disabled = !state.canAct;
}

listenToControls(send, isIdle);
byId("with-sounds").addEventListener("change", show);
