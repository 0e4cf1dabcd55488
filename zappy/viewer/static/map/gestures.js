// Drags, pinches, clicks and the wheel, for either view of the map.

/** @import { Camera } from "./camera.js" */

const CLICK_SLOP = { mouse: 5, finger: 10 };

/** @param {HTMLElement} element @param {() => Camera} camera
 * @param {(left: number, top: number) => void} onClick @param {(panned: boolean) => void} onMoved */
export function listenToGestures(element, camera, onClick, onMoved) {
  /** @type {Map<number, [number, number]>} */
  const pointers = new Map();
  let travelled = 0;
  const isClick = (/** @type {PointerEvent} */ { pointerType }) => travelled <= (pointerType === "touch" ? CLICK_SLOP.finger : CLICK_SLOP.mouse);
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    camera().zoom(2 ** (-Math.sign(event.deltaY) * Math.min(0.3, Math.abs(event.deltaY) / 300)), event.offsetX, event.offsetY);
    onMoved(false);
  }, { passive: false });
  element.addEventListener("pointerdown", ({ pointerId, offsetX, offsetY }) => {
    element.setPointerCapture(pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(pointerId, [offsetX, offsetY]);
  });
  element.addEventListener("pointermove", (event) => {
    const { pointerId, offsetX: left, offsetY: top } = event;
    const from = pointers.get(pointerId);
    if (!from) return;
    pointers.set(pointerId, [left, top]);
    travelled += Math.hypot(left - from[0], top - from[1]);
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      const apart = (/** @type {number[]} */ [x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
      camera().zoom(apart([left, top]) / apart(from), ...other);
      onMoved(false);
    } else if (!isClick(event)) {
      camera().drag(left - from[0], top - from[1]);
      onMoved(true);
    }
  });
  element.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && isClick(event)) onClick(event.offsetX, event.offsetY);
  });
  element.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
}
