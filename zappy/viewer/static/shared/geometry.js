// Arithmetic on a map that wraps.

/** One step, by facing. */
export const STEPS = [[0, 0], [0, -1], [1, 0], [0, 1], [-1, 0]];

/** The shorter way from one point to another on a circle. @param {number} offset @param {number} length */
export const shortest = (offset, length) => offset - length * Math.round(offset / length);

/** The same point of a circle, between 0 and its length. @param {number} at @param {number} length */
export const wrapped = (at, length) => ((at % length) + length) % length;

/** @param {number} value @param {number} least @param {number} most */
export const clamped = (value, least, most) => Math.max(least, Math.min(value, most));

/** The tiles that a player sees. @param {import("./types.js").Player} player @param {{width: number, height: number}} map */
export function tilesInSight({ x, y, facing, level }, { width, height }) {
  const [dx, dy] = STEPS[facing];
  const tiles = new Set();
  for (let row = 0; row <= level; row++) {
    for (let side = -row; side <= row; side++) tiles.add(wrapped(x + row * dx - side * dy, width) * height + wrapped(y + row * dy + side * dx, height));
  }
  return [...tiles].map((at) => [Math.floor(at / height), at % height]);
}
