// Building elements. Text only ever becomes text nodes, so nothing from a game can be markup.

/** @typedef {Node | string | false | undefined | null} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes Names that start with -- are CSS variables. */

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @template {HTMLElement | SVGElement} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} tag @param {Attributes} [attributes] @param {Child[]} children */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} [attributes] @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Changes only what differs, so that focus, scrolling and a click under way survive.
 * @param {Node} parent @param {Child[]} children */
export function render(parent, ...children) {
  const wanted = children.flatMap((child) => (!child ? [] : typeof child === "string" ? new Text(child) : child));
  wanted.forEach((node, at) => {
    const old = parent.childNodes[at];
    if (!old) parent.appendChild(node);
    else if (!old.cloneNode().isEqualNode(node.cloneNode())) old.replaceWith(node);
    else render(old, ...node.childNodes);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** Sizes a canvas's pixels to its box. Returns a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height @param {boolean} [alpha] */
export function contextFor(canvas, width, height, alpha = true) {
  const [across, down] = [width, height].map((length) => Math.max(1, Math.round(length * devicePixelRatio)));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha }));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return context;
}
