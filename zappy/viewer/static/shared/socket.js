// The WebSocket to the program that serves the page. It comes back by itself.

const RECONNECT_MILLISECONDS = 1500;
// The server sends something every second. A cut cable or a stopped process closes no socket.
const SILENT_MILLISECONDS = 4000;
export const GIVE_UP_MILLISECONDS = 20_000;

/** @param {AllowSharedBufferSource} bytes */
export const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** Returns a function that sends a message, and says whether it could.
 * @param {(update: any) => void} onUpdate @param {(state: "silent" | "disconnected", note: string) => void} onTrouble
 * @param {() => void} onNewSocket */
export function keepSocket(onUpdate, onTrouble, onNewSocket) {
  /** @type {WebSocket} */
  let socket;
  let watchdog = 0;

  function expectMore() {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => {
      onTrouble("silent", "The server has stopped answering. This is the last that it sent.");
      watchdog = setTimeout(open, GIVE_UP_MILLISECONDS);
    }, SILENT_MILLISECONDS);
  }

  function open() {
    if (socket) Object.assign(socket, { onmessage: null, onclose: null }).close();
    socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    onNewSocket();
    expectMore();
    socket.onmessage = ({ data }) => {
      expectMore();
      onUpdate(parse(data));
    };
    socket.onclose = () => {
      clearTimeout(watchdog);
      onTrouble("disconnected", "The server is gone. Trying again…");
      setTimeout(open, RECONNECT_MILLISECONDS);
    };
  }

  open();
  return (/** @type {string} */ message) => {
    const isOpen = socket.readyState === WebSocket.OPEN;
    if (isOpen) socket.send(message);
    return isOpen;
  };
}
