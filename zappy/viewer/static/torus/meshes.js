// The solid shapes, each like its flat icon. In a mesh x is to the right, y is up and z is backwards; the ground is at y = 0.

/** @typedef {{points: number[], normals: number[], triangles: number[]}} Mesh */
/** @typedef {(along: number, around: number) => number[]} Skin Gives the point for two numbers from 0 to 1. */

const TURN = 2 * Math.PI;

/** The unit normal of the plane through three points. @param {number[]} a @param {number[]} b @param {number[]} c */
function normalOf(a, b, c) {
  const [u, v] = [b, c].map((point) => point.map((each, axis) => each - a[axis]));
  const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
  const length = Math.hypot(...normal);
  return length > 1e-12 ? normal.map((each) => each / length) : undefined;
}

/** The corners of the triangles of a grid whose points are numbered row by row. @param {number} rows @param {number} columns */
export function gridTriangles(rows, columns) {
  const corners = [];
  for (let row = 0; row < rows; row++) {
    for (let at = row * (columns + 1); at < row * (columns + 1) + columns; at++) corners.push(at, at + columns + 1, at + 1, at + 1, at + columns + 1, at + columns + 2);
  }
  return corners;
}

/** @param {number} rows @param {number} columns */
const gridOf = (rows, columns) => Array.from({ length: (rows + 1) * (columns + 1) }, (_, at) => [Math.floor(at / (columns + 1)) / rows, (at % (columns + 1)) / columns]);

/** @param {number} rows @param {number} columns @param {Skin} skin @returns {Mesh} */
function smooth(rows, columns, skin) {
  const grid = gridOf(rows, columns);
  const normals = grid.flatMap(([along, around]) => {
    // At the two ends all points are one, so the slope is taken just beside them.
    const near = 0.01 + 0.97 * along;
    return normalOf(skin(near, around), skin(near + 0.01, around), skin(near, around + 0.01)) ?? [0, 1, 0];
  });
  const points = grid.map(([along, around]) => skin(along, around));
  const corners = gridTriangles(rows, columns);
  const hasArea = (/** @type {number} */ first) => normalOf(points[corners[first]], points[corners[first + 1]], points[corners[first + 2]]);
  return { points: points.flat(), normals, triangles: corners.filter((_, at) => hasArea(at - (at % 3))) };
}

/** @param {number} rows @param {number} columns @param {Skin} skin @returns {Mesh} */
function faceted(rows, columns, skin) {
  const points = gridOf(rows, columns).map(([along, around]) => skin(along, around));
  const corners = gridTriangles(rows, columns).map((at) => points[at]);
  /** @type {Mesh} */
  const mesh = { points: [], normals: [], triangles: [] };
  for (let at = 0; at < corners.length; at += 3) {
    const normal = normalOf(corners[at], corners[at + 1], corners[at + 2]);
    for (const corner of normal ? corners.slice(at, at + 3) : []) {
      mesh.triangles.push(mesh.triangles.length);
      mesh.points.push(...corner);
      mesh.normals.push(...(normal ?? []));
    }
  }
  return mesh;
}

/** A point of an upright shape that is turned on a lathe. @param {number} radius @param {number} y @param {number} around */
const turned = (radius, y, around) => [radius * Math.sin(around * TURN), y, radius * Math.cos(around * TURN)];

/** @param {number} sides @param {number[][]} outline Radius and height, from the top down. */
const cut = (sides, outline) =>
  faceted(outline.length - 1, sides, (along, around) => {
    const [radius, y] = outline[Math.round(along * (outline.length - 1))];
    return turned(radius, y, around + 0.1);
  });

/** @param {number} rows @param {number} columns @param {number} [height] @param {number} [taper] */
const ball = (rows, columns, height = 1, taper = 0) =>
  smooth(rows, columns, (along, around) => {
    const cos = Math.cos(along * Math.PI);
    return turned(0.5 * Math.sin(along * Math.PI) * (1 - taper * cos), (height * (1 + cos)) / 2, around);
  });

/** A player: a drop that lies with its tip ahead. @param {number} rows @param {number} columns */
const drop = (rows, columns) =>
  smooth(rows, columns, (along, around) => {
    const angle = along * Math.PI;
    const [x, ahead, z] = turned(0.31 * Math.sin(angle), 0.31 * Math.cos(angle) + 0.24 * Math.max(0, 1 - angle / 0.95) ** 1.3, around);
    return [x, z + 0.32, -ahead];
  });

// The shape for close by comes first, and cheaper ones for afar follow.
export const BODY = [drop(16, 16), drop(9, 9), drop(5, 6)];
export const EYE = [ball(7, 10), ball(3, 5)];
export const EGG = [ball(10, 12, 1.3, 0.16), ball(4, 6, 1.3, 0.16)];
/** Stands for any resource that is only a few pixels large. */
export const SPECK = smooth(2, 3, (along, around) => turned(along === 0.5 ? 0.6 : 0.6 * Math.sin(along * Math.PI), 1 - along, around));

/** By resource. */
export const RESOURCE_MESHES = [
  ball(5, 7, 0.92, -0.14),
  cut(6, [[0, 0.6], [0.4, 0.55], [0.56, 0.3], [0.45, 0]]),
  cut(4, [[0, 1.4], [0.5, 0.7], [0, 0]]),
  cut(3, [[0, 1.15], [0.66, 0]]),
  cut(4, [[0, 0.8], [0.58, 0.8], [0.58, 0]]),
  faceted(5, 3, (along, around) => {
    const [angle, thickness] = [(0.16 + 0.68 * along) * TURN, 0.26 * Math.sin(along * Math.PI)];
    const radius = 0.46 + thickness * Math.cos(around * TURN);
    return [radius * Math.cos(angle - 0.5) + 0.1, 0.65 + radius * Math.sin(angle - 0.5), thickness * Math.sin(around * TURN)].map((each, axis) => (axis === 1 ? each : -each));
  }),
  faceted(2, 8, (along, around) => {
    const [x, z, y] = turned(along === 0.5 ? (Math.round(around * 8) % 2 ? 0.27 : 0.8) : 0, 0.25 - along / 2, around);
    return [x, 0.8 - y, z];
  }),
];
