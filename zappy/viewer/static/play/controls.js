// One table of what the person can do, for keys, buttons and the help.
import { byId, html } from "../shared/dom.js";
import { placeOf } from "../shared/sight.js";

/** @import { Deed } from "./types.js" */
/** @typedef {(message: object) => void} Send */

const WAITING_LOOKS = 5;

/** @param {string} verb @param {number} [times] @returns {Deed[]} */
const repeated = (verb, times = 1) => Array(times).fill({ verb });

/** @type {{name: string, label: string, keys: string[], shown: string, help: string, deeds: Deed[]}[]} */
const ACTIONS = [
  { name: "left", label: "↶ Left", keys: ["arrowleft", "a", "q"], shown: "←", help: "Turn left", deeds: repeated("left") },
  // Z and Q stand where W and A do on a French keyboard.
  { name: "forward", label: "↑ Forward", keys: ["arrowup", "w", "z"], shown: "↑", help: "Step forward", deeds: repeated("forward") },
  { name: "right", label: "Right ↷", keys: ["arrowright", "d"], shown: "→", help: "Turn right", deeds: repeated("right") },
  { name: "look", label: "Look", keys: [" ", "l"], shown: "Space", help: "Look", deeds: repeated("look") },
  { name: "wait", label: "Wait", keys: ["."], shown: ".", help: `Wait for others: Look ${WAITING_LOOKS} times`, deeds: repeated("look", WAITING_LOOKS) },
  { name: "inventory", label: "Inventory", keys: ["i"], shown: "I", help: "Count what you carry", deeds: repeated("inventory") },
  { name: "fork", label: "Fork", keys: ["f"], shown: "F", help: "Lay an egg, for one more teammate", deeds: repeated("fork") },
  { name: "eject", label: "Eject", keys: ["e"], shown: "E", help: "Push all others off your tile", deeds: repeated("eject") },
  { name: "ritual", label: "Ritual", keys: ["r"], shown: "R", help: "Call a ritual: Incantation", deeds: repeated("incantation") },
];
const OTHER_KEYS = [
  ["↓", "Turn round"],
  ["1 … 7", "Take food, or a stone; with Shift, set it down"],
  ["B", "Write a broadcast"],
  ["Enter", "Type a command; there, ↑ brings back the last"],
  ["Esc", "Leave a field, or drop the commands that are not sent yet"],
];

/** The way to a tile of the last Look. @param {number} index */
function walkTo(index) {
  const { ahead, right } = placeOf(index);
  return [...repeated("forward", ahead), ...repeated(right < 0 ? "left" : "right", right ? 1 : 0), ...repeated("forward", Math.abs(right))];
}

/** @param {KeyboardEvent} event @returns {Deed[] | undefined} */
function deedsOfKey({ key, code, shiftKey }) {
  // By the key's place, since Shift and a French keyboard both change a digit's character.
  const digit = /^(?:Digit|Numpad)([1-7])$/.exec(code)?.[1];
  if (digit) return [{ verb: shiftKey ? "set" : "take", resource: Number(digit) - 1 }];
  if (["arrowdown", "s"].includes(key.toLowerCase())) return repeated("right", 2);
  return ACTIONS.find(({ keys }) => keys.includes(key.toLowerCase()))?.deeds;
}

/** @param {string} form @param {string} field @param {(text: string) => void} onText */
function listenToField(form, field, onText) {
  let last = "";
  byId(form).addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    if (byId(field).value) onText((last = byId(field).value));
    byId(field).value = "";
  });
  byId(field).addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Escape") byId(field).blur();
    if (event.key !== "ArrowUp") return;
    event.preventDefault();
    byId(field).value = last;
  });
}

/** @param {Send} send @param {() => boolean} isIdle Whether every command so far has been answered. */
export function listenToControls(send, isIdle) {
  const act = (/** @type {Deed[]} */ deeds) => deeds.length && send({ type: "do", deeds });
  const keyRow = (/** @type {string[]} */ [shown, help]) => [html("dt", {}, ...shown.split(" ").map((key) => (key === "…" ? "… " : html("kbd", {}, key)))), html("dd", {}, help)];
  byId("keys").append(...[...ACTIONS.map(({ shown, help }) => [shown, help]), ...OTHER_KEYS].flatMap(keyRow));
  byId("pad").append(...ACTIONS.map(({ name, label, shown, help }, at) => html("button", { "data-action": name, title: help }, label, at > 2 && html("kbd", {}, shown))));
  listenToField("type", "line", (line) => send({ type: "type", line }));
  listenToField("say", "text", (text) => {
    act([{ verb: "broadcast", text }]);
    byId("text").blur();
  });
  byId("refresh").addEventListener("change", () => send({ type: "refresh", on: byId("refresh").checked }));

  addEventListener("keydown", (event) => {
    const { key, repeat, ctrlKey, metaKey, altKey } = event;
    const target = /** @type {HTMLElement} */ (event.target);
    const isTaken = target.matches("#line, #text") || ([" ", "Enter"].includes(key) && target.matches("button, input")) || (key.startsWith("Arrow") && target.matches("#wire:focus-visible"));
    if (isTaken || ctrlKey || metaKey || altKey || byId("help").open) return;
    const deeds = deedsOfKey(event);
    // A key that is held down must not run ahead of the answers.
    if (deeds) (!repeat || isIdle()) && act(deeds);
    else if (key === "Enter") byId("line").focus();
    else if (key.toLowerCase() === "b") byId("text").focus();
    else if (key === "Escape") send({ type: "cancel" });
    else if (key === "?" || key === "h") byId("help").showModal();
    else return;
    event.preventDefault();
  });

  addEventListener("click", (event) => {
    const control = /** @type {HTMLElement | null} */ (/** @type {HTMLElement} */ (event.target).closest("button, [type=checkbox]"));
    if (!control) return;
    const { action = control.id, verb, resource, seen } = control.dataset;
    if (verb) act([{ verb, resource: Number(resource) }]);
    // While commands are under way, the tile is not where the picture has it.
    else if (seen) isIdle() && act(walkTo(Number(seen)));
    else if (action === "join" || action === "cancel") send({ type: action });
    else if (action === "help-button") byId("help").showModal();
    else act(ACTIONS.find(({ name }) => name === action)?.deeds ?? []);
    // After a click with a pointer, Space should look and not press the button again.
    if (event.detail) control.blur();
  });
}
