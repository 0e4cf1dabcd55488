// Where updates and segments come from: the server, or the exported file itself.
import { bytesOf } from "../shared/words.js";

/** @import { Update } from "../shared/types.js" */
/**
 * @typedef {object} Link
 * @property {(game: string, index: number) => Promise<BodyInit | null>} fetchPacked
 * @property {(frequency: number) => void} setFrequency
 * @property {(studying: boolean) => void} setStudying Tells whether the user is looking into the past or the inspector.
 */

const RECONNECT_MILLISECONDS = 1500;
// The server sends something every second. A cut cable or a stopped process closes no socket.
const SILENT_MILLISECONDS = 4000;
const GIVE_UP_MILLISECONDS = 20_000;

/** @param {AllowSharedBufferSource} bytes */
const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** @param {(update: Update) => void} onUpdate @returns {Link} */
export function connect(onUpdate) {
  const embedded = document.getElementById("embedded")?.textContent;
  return embedded ? openFile(JSON.parse(embedded), onUpdate) : openSocket(onUpdate);
}

/** @param {{update: string, segments: string[]}} file @param {(update: Update) => void} onUpdate @returns {Link} */
function openFile({ update, segments }, onUpdate) {
  queueMicrotask(() => onUpdate(parse(bytesOf(update))));
  return { fetchPacked: async (_, index) => bytesOf(segments[index]), setFrequency() {}, setStudying() {} };
}

/** @param {(update: Update) => void} onUpdate @returns {Link} */
function openSocket(onUpdate) {
  /** @type {WebSocket} */
  let socket;
  let toldStudying = false;
  let watchdog = 0;

  const report = (/** @type {string} */ state, /** @type {string} */ note) => onUpdate({ state, note, canSetSpeed: false });
  const send = (/** @type {string} */ message) => socket.readyState === WebSocket.OPEN && socket.send(message);

  function expectMore() {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => {
      report("silent", "The server has stopped answering. This is the last that it sent.");
      watchdog = setTimeout(open, GIVE_UP_MILLISECONDS);
    }, SILENT_MILLISECONDS);
  }

  function open() {
    if (socket) Object.assign(socket, { onmessage: null, onclose: null }).close();
    socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    toldStudying = false;
    expectMore();
    socket.onmessage = ({ data }) => {
      expectMore();
      onUpdate(parse(data));
    };
    socket.onclose = () => {
      clearTimeout(watchdog);
      report("disconnected", "The server is gone. Trying again…");
      setTimeout(open, RECONNECT_MILLISECONDS);
    };
  }

  open();
  return {
    fetchPacked: (game, index) =>
      fetch(`segments/${game}/${index}`, { signal: AbortSignal.timeout(GIVE_UP_MILLISECONDS) })
        .then((response) => (response.status === 200 ? response.blob() : null))
        .catch(() => null),
    setFrequency: (frequency) => send(`freq ${frequency}`),
    setStudying(studying) {
      if (studying === toldStudying || socket.readyState !== WebSocket.OPEN) return;
      toldStudying = studying;
      send(studying ? "studying" : "watching");
    },
  };
}
