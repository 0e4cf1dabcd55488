// What does not move by itself: the stars, the ground, and the resources and eggs on it.
import { PLACES } from "../map/ground.js";
import { ICONS } from "../shared/art.js";
import { wrapped } from "../shared/geometry.js";
import { moved } from "./brush.js";
import { EGG, RESOURCE_MESHES, SPECK, gridTriangles } from "./meshes.js";

/** @import { Sight } from "../map/stage.js" */
/** @import { Brush } from "./brush.js" */
/** @import { Batch } from "./painter.js" */
/** @import { Surface } from "./surface.js" */

const [RING_PARTS, TUBE_PARTS] = [80, 36];
const GROUND_TRIANGLES = gridTriangles(TUBE_PARTS, RING_PARTS);
const LIGHT = [-0.42, 0.66, 0.62];
/** Resources are drawn up to so many tiles from the middle of the view. */
const REACH = 32;
const RESOURCE_SIZE = 0.24;
const EGG_SIZE = 0.28;
// In pixels a tile.
const SHAPES_FROM = 25;
const AMOUNTS_FROM = 60;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const STAR_COLOURS = ["#ffffff", "#9cc4ff", "#ffe2b0"];

/** The same number from 0 to 1 for the same input, with no pattern to see. @param {number} seed */
export const scattered = (seed) => wrapped(Math.sin(seed * 12.9898) * 43758.5453, 1);

const STARS = Array.from({ length: 2600 }, (_, nth) => ({ y: 2 * scattered(nth + 0.5) - 1, angle: nth * GOLDEN_ANGLE, size: scattered(nth + 0.25) ** 4 }));

/** They turn with the world, which shows that it is the viewer who goes round. @param {Brush} brush */
export function drawStars(brush) {
  const { surface } = brush;
  const { camera } = surface;
  const turn = (2 * Math.PI * camera.turned(camera.x, camera.y)[0]) / camera.ringTiles;
  STARS.forEach(({ y, angle, size }, nth) => {
    const radius = Math.sqrt(1 - y * y);
    const direction = surface.seen(radius * Math.sin(angle - turn), y, radius * Math.cos(angle - turn));
    if (direction[2] < -0.7) brush.spark(moved([0, 0, 0], direction, 0.95 * surface.farthest), 1 + 1.4 * size, STAR_COLOURS[nth % 3], 0.25 + 0.65 * size);
  });
}

/** @param {Surface} surface @param {Batch} batch */
export function drawGround(surface, batch) {
  const { camera } = surface;
  batch.begin(GROUND_TRIANGLES, (TUBE_PARTS + 1) * (RING_PARTS + 1));
  for (let row = 0; row <= TUBE_PARTS; row++) {
    for (let column = 0; column <= RING_PARTS; column++) {
      const [east, south] = camera.unturned((column / RING_PARTS - 0.5) * camera.ringTiles, (row / TUBE_PARTS - 0.5) * camera.tubeTiles);
      const { point, up } = surface.atOffset(east, south);
      const lit = 0.3 + 0.95 * Math.max(0, 0.25 + 0.75 * (up[0] * LIGHT[0] + up[1] * LIGHT[1] + up[2] * LIGHT[2]));
      const edgeOn = 1 - Math.abs(up[0] * point[0] + up[1] * point[1] + up[2] * point[2]) / Math.hypot(point[0], point[1], point[2]);
      batch.vertex(point, up, [camera.x + east, camera.y + south, lit], edgeOn ** 2);
    }
  }
}

/** @param {Brush} brush @param {Sight} sight */
export function drawResources(brush, { world }) {
  const { surface } = brush;
  const { camera, thingSize } = surface;
  // An amount in front of a player would be read as its level.
  const occupied = new Set([...world.players.values()].map(({ x, y }) => x * camera.rows + y));
  const within = (/** @type {number} */ centre, /** @type {number} */ length) =>
    Array.from({ length: Math.min(length, 2 * REACH) }, (_, nth) => wrapped(Math.floor(centre) - REACH + nth, length));
  const rows = within(camera.y, camera.rows);
  for (const x of within(camera.x, camera.columns)) {
    for (const y of rows) {
      world.stock(x, y).forEach((amount, resource) => {
        if (!amount) return;
        const spot = surface.at(x + PLACES[resource][0], y + PLACES[resource][1]);
        const size = thingSize * RESOURCE_SIZE * (amount > 1 ? 1.25 : 1);
        if (!surface.mayShow(spot, size)) return;
        const pixels = thingSize * surface.scaleAt(spot.point);
        brush.solid(pixels * brush.detail < SHAPES_FROM ? SPECK : RESOURCE_MESHES[resource], spot, scattered(7 * x + 13 * y + resource) - 0.5, size, ICONS[resource][0][0], resource ? 0.3 : 0.1);
        if (amount > 1 && pixels >= AMOUNTS_FROM && !occupied.has(x * camera.rows + y)) brush.label(amount > 99 ? "99+" : String(amount), moved(spot.point, [1, 0, 0], 0.6 * size), Math.max(10, 0.13 * pixels), "#e8edf6", 2 * size);
      });
    }
  }
}

/** @param {Brush} brush @param {Sight} sight */
export function drawEggs(brush, { world, colourOf }) {
  const { surface } = brush;
  const size = surface.thingSize * EGG_SIZE;
  const oneATile = new Map([...world.eggs.values()].reverse().map((egg) => [egg.x * world.game.height + egg.y, egg]));
  for (const { x, y, team } of oneATile.values()) {
    const spot = surface.at(x + 0.2, y + 0.5);
    if (!surface.mayShow(spot, size)) continue;
    const mesh = EGG[Number(surface.thingSize * surface.scaleAt(spot.point) < SHAPES_FROM)];
    brush.solid(mesh, spot, 0, size, "#f3ecdc", 0.15);
    brush.solid(RESOURCE_MESHES[1], spot, 0, 1.15 * size, colourOf(team), 0.3);
  }
}
