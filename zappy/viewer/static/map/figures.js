// Players and eggs on the map. Figures glide to where their players are, over the edge too.
import { DROP, FONT, INK, drawIcon, drawLabel, eggIcon, stamp } from "../shared/art.js";
import { shortest } from "../shared/geometry.js";

/** @import { Player } from "../shared/types.js" */
/** @import { World } from "../history/world.js" */
/** @import { Scene } from "./flat.js" */
/** @typedef {{x: number, y: number, angle: number, size: number, player: Player, wraps: boolean}} Figure `wraps` is true while it glides over an edge. */

const SMALLEST_PIXELS = 13;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
/** More than so many on one tile stand in a throng. */
export const CROWD = 8;
const ARRIVED_TILES = 0.05;
const BODY = new Path2D(DROP);

/** Where the nth of several stands on their tile, and its size. @param {number} nth @param {number} count */
function placeInCrowd(nth, count) {
  if (count === 1) return [0.5, 0.5, 1.05];
  const inRing = count <= CROWD;
  const radius = inRing ? (count < 4 ? 0.22 : 0.34) : 0.46 * Math.sqrt((nth + 0.5) / count);
  const angle = inRing ? (2 * Math.PI * nth) / count : nth * GOLDEN_ANGLE;
  return [0.5 - radius * Math.cos(angle), 0.5 - radius * Math.sin(angle), count < 4 ? 0.68 : inRing ? 0.54 : nth < 3 ? 0.6 : 0.42];
}

export class Figures {
  /** @type {Map<number, Figure>} */
  byPlayer = new Map();
  /** @type {Player[][]} */
  crowds = [];

  /** @param {World} world @param {number} share How much of the way to go in this frame. */
  move(world, share) {
    const { width, height } = world.game;
    /** @type {Map<number, Player[]>} */
    const tiles = new Map();
    for (const player of world.players.values()) {
      const at = player.x * height + player.y;
      if (!tiles.get(at)?.push(player)) tiles.set(at, [player]);
    }
    /** @type {Map<number, Figure>} */
    const moved = new Map();
    for (const crowd of tiles.values()) {
      // The highest stand in the middle of a throng, and are drawn last.
      crowd.sort((a, b) => b.level - a.level || a.id - b.id).forEach((player, nth) => {
        const [across, down, size] = placeInCrowd(nth, crowd.length);
        const goal = { x: player.x + across, y: player.y + down, angle: ((player.facing - 1) * Math.PI) / 2, size, player, wraps: false };
        const old = this.byPlayer.get(player.id);
        if (old && share < 1) {
          const [apartX, apartY] = [Math.abs(goal.x - old.x), Math.abs(goal.y - old.y)];
          goal.wraps = apartX > width / 2 || apartY > height / 2 || (old.wraps && apartX + apartY > ARRIVED_TILES);
          goal.x = (old.x + share * shortest(goal.x - old.x, width) + width) % width;
          goal.y = (old.y + share * shortest(goal.y - old.y, height) + height) % height;
          goal.angle = old.angle + share * shortest(goal.angle - old.angle, 2 * Math.PI);
          goal.size = old.size + share * (size - old.size);
        }
        moved.set(player.id, goal);
      });
    }
    this.byPlayer = moved;
    this.crowds = [...tiles.values()].filter((crowd) => crowd.length > 1);
  }

  /** @param {number} x @param {number} y @param {number} scale */
  near(x, y, scale) {
    const distance = (/** @type {Figure} */ figure) => Math.hypot(figure.x - x, figure.y - y);
    const [nearest] = [...this.byPlayer.values()].sort((a, b) => distance(a) - distance(b));
    return nearest && distance(nearest) < Math.max(nearest.size * 0.4, 8 / scale) ? nearest.player : undefined;
  }
}

/** @param {Scene} scene */
export function drawFigures(scene) {
  const { context, camera, world, figures, chosen } = scene;
  const { width, height } = world.game;
  drawEggs(scene);
  for (const figure of [...figures.byPlayer.values()].sort(({ player: a }, { player: b }) => a.level - b.level || b.id - a.id)) {
    // One that is crossing an edge shows on both sides.
    const copies = (/** @type {number} */ at, /** @type {number} */ length) =>
      !figure.wraps || camera.wraps ? [at] : at < 0.3 ? [at, at + length] : at > length - 0.3 ? [at, at - length] : [at];
    for (const x of copies(figure.x, width)) {
      for (const y of copies(figure.y, height)) drawFigure(scene, figure, x, y, figure === chosen);
    }
  }
  for (const crowd of figures.crowds) {
    if (crowd.length <= CROWD && camera.scale >= 34) continue;
    const size = Math.max(11, camera.scale / 4);
    // At the tile's corner, unless the map's edge would cut it off there.
    const x = Math.min(camera.screenX(crowd[0].x + 1) + 4, camera.screenX(width) - size);
    const y = Math.max(camera.screenY(crowd[0].y), camera.screenY(0) + size / 2);
    if (crowd.length > 2) drawLabel(context, `×${crowd.length}`, x, y, size, "#fff");
  }
}

/** @param {Scene} scene */
function drawEggs({ context, camera, world, colourOf }) {
  const drawn = new Set();
  for (const { x, y, team } of world.eggs.values()) {
    if (drawn.has(x * world.game.height + y)) continue;
    drawn.add(x * world.game.height + y);
    drawIcon(context, eggIcon(colourOf(team)), camera.screenX(x + 0.22), camera.screenY(y + 0.5), Math.max(6, camera.scale * 0.36));
  }
}

/** @param {Scene} scene @param {Figure} figure @param {number} x @param {number} y @param {boolean} chosen */
function drawFigure({ context, camera, colourOf }, { angle, size, player }, x, y, chosen) {
  const [left, top] = [camera.screenX(x), camera.screenY(y)];
  const side = 2 * Math.round(Math.max(SMALLEST_PIXELS, size * Math.max(camera.scale, Math.min(26, camera.scale * 1.5))) / 2);
  if (left < -side || top < -side || left > camera.width + side || top > camera.height + side) return;
  const colour = colourOf(player.team);
  const turn = ((Math.round((angle * 8) / Math.PI) % 16) + 16) % 16;
  const picture = stamp(`${colour} ${turn} ${player.level}`, side, (own) => {
    own.save();
    own.translate(12, 12);
    own.rotate((turn * Math.PI) / 8);
    own.translate(-12, -12);
    Object.assign(own, { fillStyle: colour, strokeStyle: INK, lineWidth: 1.5, lineJoin: "round" });
    own.stroke(BODY);
    own.fill(BODY);
    own.restore();
    Object.assign(own, { fillStyle: INK, font: `800 11px ${FONT}`, textAlign: "center" });
    if (side > SMALLEST_PIXELS + 1) own.fillText(String(player.level), 12, 16);
  });
  context.drawImage(picture, left - side / 2, top - side / 2, side, side);
  if (chosen) {
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 });
    context.beginPath();
    context.arc(left, top, side * 0.54, 0, 2 * Math.PI);
    context.stroke();
  }
}
