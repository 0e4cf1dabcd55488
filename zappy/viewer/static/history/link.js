// Where updates and segments come from: the server, or the exported file itself.
import { GIVE_UP_MILLISECONDS, keepSocket, parse } from "../shared/socket.js";
import { bytesOf } from "../shared/words.js";

/** @import { Update } from "../shared/types.js" */
/**
 * @typedef {object} Link
 * @property {(game: string, index: number) => Promise<BodyInit | null>} fetchPacked
 * @property {(frequency: number) => void} setFrequency
 * @property {(studying: boolean) => void} setStudying Tells whether the user is looking into the past or the inspector.
 */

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
  let toldStudying = false;
  const send = keepSocket(onUpdate, (state, note) => onUpdate({ state, note, canSetSpeed: false }), () => (toldStudying = false));
  return {
    fetchPacked: (game, index) =>
      fetch(`segments/${game}/${index}`, { signal: AbortSignal.timeout(GIVE_UP_MILLISECONDS) })
        .then((response) => (response.status === 200 ? response.blob() : null))
        .catch(() => null),
    setFrequency: (frequency) => send(`freq ${frequency}`),
    setStudying(studying) {
      if (studying !== toldStudying && send(studying ? "studying" : "watching")) toldStudying = studying;
    },
  };
}
