// Where updates and segments come from: the server, or the exported file itself.
import { bytesOf } from "./words.js";

/** @import { Update } from "./types.js" */
/** @typedef {{fetchPacked(game: string, index: number): Promise<BodyInit | null>, setFrequency(frequency: number): void}} Link */

const RECONNECT_MILLISECONDS = 1500;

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
  return { fetchPacked: async (_, index) => bytesOf(segments[index]), setFrequency() {} };
}

/** @param {(update: Update) => void} onUpdate @returns {Link} */
function openSocket(onUpdate) {
  /** @type {WebSocket} */
  let socket;
  const open = () => {
    socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => onUpdate(parse(data));
    socket.onclose = () => {
      onUpdate({ state: "disconnected", note: "The server is gone. Trying again…", canSetSpeed: false });
      setTimeout(open, RECONNECT_MILLISECONDS);
    };
  };
  open();
  return {
    fetchPacked: (game, index) =>
      fetch(`segments/${game}/${index}`)
        .then((response) => (response.status === 200 ? response.blob() : null))
        .catch(() => null),
    setFrequency: (frequency) => socket.send(`freq ${frequency}`),
  };
}
