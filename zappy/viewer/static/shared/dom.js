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

/** Makes `parent` hold `children`, changing only what differs, so that focus, scrolling and a click
 * under way survive. An element with a data-key keeps its identity wherever it moves in its list.
 * @param {HTMLElement} parent @param {Child[]} children */
export function render(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  updateChildren(parent, children.flatMap((child) => (!child ? [] : typeof child === "string" ? new Text(child) : child)));
  // If the focused element is gone, Tab should still go on from here.
  if (hadFocus && !parent.contains(document.activeElement)) {
    parent.tabIndex = -1;
    parent.focus({ preventScroll: true });
  }
}

/** @param {Node} node */
const identity = (node) => `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key : ""}`;

/** @param {Node} parent @param {Node[]} wanted */
function updateChildren(parent, wanted) {
  const unused = Map.groupBy(parent.childNodes, identity);
  const nodes = wanted.map((node) => {
    const old = unused.get(identity(node))?.shift();
    if (old && !old.isEqualNode(node)) update(old, node);
    return old ?? node;
  });
  for (const old of [...unused.values()].flat()) old.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} old @param {Node} node */
function update(old, node) {
  if (!(old instanceof HTMLElement || old instanceof SVGElement) || !(node instanceof Element)) {
    old.nodeValue = node.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The page's policy forbids setting a style as an attribute.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  updateChildren(old, [...node.childNodes]);
}

/** @type {WeakMap<HTMLElement, string>} */
const fitted = new WeakMap();
const SMALLEST_FIT = 0.3;

/** Lowers an element's variable --fit from 1, by which its style sizes its text, until nothing overflows.
 * @param {HTMLElement} element @param {string} content What the outcome depends on, beside the window. */
export function shrinkToFit(element, content) {
  const key = [content, innerWidth, innerHeight, document.documentElement.className].join();
  if (fitted.get(element) === key) return;
  fitted.set(element, key);
  for (let fit = 1; fit > SMALLEST_FIT; fit *= 0.92) {
    element.style.setProperty("--fit", String(fit));
    if (element.scrollHeight <= element.clientHeight) break;
  }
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
