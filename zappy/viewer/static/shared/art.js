// Colours and icons. Each resource has a shape of its own, so none is told by colour alone.
import { html, svg } from "./dom.js";
import { RESOURCES } from "./words.js";

/** @typedef {[fill: string, path: string][]} Icon Layers in a box of 24 by 24. */

export const INK = "#0b0f17";
export const GOLD = "#f5c542";
export const BAD = "#ff9d8a";
export const NO_TEAM = "#aab4c8";
export const FONT = 'Inter, system-ui, "Liberation Sans", sans-serif';

// After Okabe and Ito's palette for colour-blind readers, lightened for a dark ground.
const TEAM_COLOURS = new Map([
  ["red", "#ff7a45"], ["blue", "#56b4e9"], ["yellow", "#f0e442"], ["green", "#1fc79a"],
  ["pink", "#e891c2"], ["white", "#f2f2f2"], ["purple", "#8f86ff"], ["orange", "#e69f00"],
]);

/** A team that is named after a colour gets it.
 * @param {string[]} teams @param {(team: string) => string} nameOf @returns {(team?: string | null) => string} */
export function palette(teams, nameOf) {
  const names = new Set(teams.map((team) => nameOf(team).toLowerCase()));
  const all = [...TEAM_COLOURS.values()];
  const spare = [...TEAM_COLOURS].filter(([name]) => !names.has(name)).map(([, colour]) => colour);
  const colours = new Map(
    // In order of name, since some servers list their teams backwards.
    teams
      .toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1))
      .map((team, at) => [team, TEAM_COLOURS.get(nameOf(team).toLowerCase()) ?? spare.shift() ?? all[at % all.length]]),
  );
  return (team) => colours.get(team ?? "") ?? NO_TEAM;
}

const SHINE = "#ffffff59";
const SHADE = "#00000038";

/** @type {Icon[]} By resource. */
export const ICONS = [
  [["#8cc265", "M12 8c-3-2-8.5-1.5-8.5 5 0 5 3.5 9.5 6 9.5 1 0 1.5-.6 2.5-.6s1.5.6 2.5.6c2.5 0 6-4.5 6-9.5 0-6.5-5.5-7-8.5-5z"], ["#4f9448", "M12 7c0-3 2-5.5 5.5-5.5C17.5 5 15 7 12 7z"], [SHINE, "M6 13c0-2 1-3.2 3-3.2C8 11 7.5 12 7.5 14.5z"]],
  [["#a9b4c4", "M7 3.5h10l5 8.5-5 8.5H7L2 12z"], [SHINE, "M7 3.5h10L12 12H2z"], [SHADE, "M22 12l-5 8.5H7l5-8.5z"]],
  [["#3fb8b0", "M12 1l8.5 11L12 23 3.5 12z"], [SHINE, "M12 1v11H3.5z"], [SHADE, "M12 12h8.5L12 23z"]],
  [["#d9a05b", "M12 2.5 22.5 21h-21z"], [SHINE, "M12 2.5v12L1.5 21z"], [SHADE, "M12 14.5 22.5 21h-21z"]],
  [["#7f8cf0", "M4 4h16v16H4z"], [SHINE, "M4 4h16l-4 4H8v8l-4 4z"], [SHADE, "M20 4v16H4l4-4h8V8z"]],
  [["#d9739f", "M15 2a10.3 10.3 0 1 0 7 14A8.5 8.5 0 0 1 15 2z"], [SHINE, "M10 4.5A8.3 8.3 0 0 0 4.5 15C5.5 10 7 7 10 4.5z"]],
  [["#ffe27a", "M12 .5l3 8.5 8.5 3-8.5 3-3 8.5L9 15 .5 12 9 9z"], [SHADE, "M12 12V.5L15 9zm0 0h11.5L15 15zm0 0v11.5L9 15zm0 0H.5L9 9z"]],
];

/** @param {string} colour @returns {Icon} */
export const eggIcon = (colour) => [
  ["#f3ecdc", "M12 1.5c4 0 8 7 8 12.5a8 8 0 0 1-16 0C4 8.5 8 1.5 12 1.5z"],
  [colour, "M4.3 11.5 8 9l4 3 4-3 3.7 2.5.2 4L16 13.5l-4 3-4-3-3.9 2z"],
];

/** A player's outline, facing north. */
export const DROP = "M12 .8 17.6 6.9A7.6 7.6 0 1 1 6.4 6.9z";

/** @type {Icon} */
export const PLAYER = [["#f2f2f2", DROP]];

/** @type {Icon} */
export const CROWN = [[GOLD, "M2 7l5 4 5-7 5 7 5-4-2 12H4z"]];

/** @param {Icon} layers @param {string} [label] */
export const icon = (layers, label) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", role: "img", "aria-label": label }, ...layers.map(([fill, d]) => svg("path", { fill, d })));

/** @param {number} resource @param {number | string} amount */
export const amountOf = (resource, amount) =>
  html("span", { class: amount ? "amount" : "amount none", title: RESOURCES[resource] }, icon(ICONS[resource], RESOURCES[resource]), String(amount));

/** @type {Map<string, HTMLCanvasElement>} */
const stamps = new Map();
const KEPT_STAMPS = 600;

/** A square picture that is painted once, in a box of 24, and then copied.
 * @param {string} key @param {number} size In CSS pixels. @param {(context: CanvasRenderingContext2D) => void} paint */
export function stamp(key, size, paint) {
  const pixels = Math.max(2, Math.round(size * devicePixelRatio));
  let canvas = stamps.get(`${key} ${pixels}`);
  if (!canvas) {
    if (stamps.size > KEPT_STAMPS) stamps.clear();
    canvas = Object.assign(document.createElement("canvas"), { width: pixels, height: pixels });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(pixels / 24, pixels / 24);
    paint(context);
    stamps.set(`${key} ${pixels}`, canvas);
  }
  return canvas;
}

/** @param {CanvasRenderingContext2D} context @param {Icon} layers @param {number} x Of its centre. @param {number} y @param {number} size */
export function drawIcon(context, layers, x, y, size) {
  const picture = stamp(layers[0][0] + layers[1][0], size, (own) => {
    for (const [fill, path] of layers) {
      own.fillStyle = fill;
      own.fill(new Path2D(path));
    }
  });
  const side = picture.width / devicePixelRatio;
  context.drawImage(picture, Math.round(x - side / 2), Math.round(y - side / 2), side, side);
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} x @param {number} y @param {number} size @param {string} colour */
export function drawLabel(context, text, x, y, size, colour) {
  Object.assign(context, { font: `700 ${Math.round(size)}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
  Object.assign(context, { lineJoin: "round", lineWidth: size / 3.5, strokeStyle: INK, fillStyle: colour });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}
