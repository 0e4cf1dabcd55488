// The players on the torus, and what they bring about: rituals, sounds, ejections and deaths.
import { CROWD } from "../map/figures.js";
import { BAD, GOLD, INK } from "../shared/art.js";
import { tilesInSight } from "../shared/geometry.js";
import { TICKS } from "../shared/types.js";
import { moved } from "./brush.js";
import { BODY, EYE } from "./meshes.js";
import { scattered } from "./scenery.js";

/** @import { Effect } from "../map/effects.js" */
/** @import { Figure } from "../map/figures.js" */
/** @import { Sight } from "../map/stage.js" */
/** @import { Brush, Profile } from "./brush.js" */
/** @import { Surface } from "./surface.js" */

const WHITE = "#ffffff";
/** From afar a player is drawn larger than life, so that it has so many pixels. */
const SMALLEST_PIXELS = 26;
// In pixels a player.
const [DETAIL_FROM, FINEST_FROM] = [30, 72];
const SPARKS = 18;
/** A ripple goes so many tiles. */
const RIPPLE_TILES = 4;

/** A soft line of light. @param {number} radius @param {number} width @param {number} alpha @returns {Profile} */
const band = (radius, width, alpha) => [[Math.max(0, radius - width), 0, 0], [radius, 0, alpha], [radius + width / 2, 0, 0]];

/** Where a figure stands, how large it is, and where its middle is. @param {Surface} surface @param {Figure} figure */
export function placeFigure(surface, { x, y, size: share, player }) {
  const [east, south] = surface.offsetOf(x, y);
  const spot = surface.atOffset(east, south);
  const lifeSize = surface.thingSize * (0.95 + 0.05 * player.level);
  const size = share * Math.max(lifeSize, Math.min(Math.max(3 * lifeSize, surface.ringRadius / 20), SMALLEST_PIXELS / surface.scaleAt(spot.point)));
  return { spot, size, middle: moved(spot.point, spot.up, 0.32 * size) };
}

/** @param {Brush} brush @param {Sight} sight */
export function drawPlayers(brush, { figures, chosen, colourOf }) {
  const { surface } = brush;
  const inThrong = new Set(figures.crowds.filter((crowd) => crowd.length > CROWD).flatMap((crowd) => crowd.slice(1)));
  for (const figure of figures.byPlayer.values()) {
    const { spot, size, middle } = placeFigure(surface, figure);
    if (!surface.mayShow(spot, size)) continue;
    const { player, angle, x, y } = figure;
    const [colour, pixels] = [colourOf(player.team), size * surface.scaleAt(spot.point)];
    const coarseness = [FINEST_FROM, DETAIL_FROM].filter((least) => pixels * brush.detail < least).length;
    brush.solid(BODY[coarseness], spot, angle, size, colour, 0.2);
    if (pixels >= DETAIL_FROM) {
      const eye = EYE[Math.min(1, coarseness)];
      for (const side of [-1, 1]) {
        brush.solid(eye, spot, angle, 0.18 * size, WHITE, 0.6, [0.66 * side, 2.15, -0.9]);
        brush.solid(eye, spot, angle, 0.11 * size, INK, 0, [1.17 * side, 4.1, -1.85]);
      }
      if (coarseness < 2) brush.ring(x, y, [[0, 0, 0.5], [0.3 * size, 0, 0.3], [0.6 * size, 0, 0]], colour, { sides: 12 });
    }
    if (figure === chosen) brush.ring(x, y, band(0.6 * size, 0.1 * size, 1), WHITE);
    // Level 1 goes without saying from afar, where numbers would hide the players.
    if ((!inThrong.has(player) || figure === chosen) && (player.level > 1 || pixels >= FINEST_FROM)) {
      brush.label(String(player.level), moved(middle, [0, 1, 0], 0.45 * size), Math.max(11, Math.min(30, 0.3 * pixels)), WHITE, 0.6 * size);
    }
  }
  for (const crowd of figures.crowds.filter(({ length }) => length > CROWD)) {
    const spot = surface.at(crowd[0].x + 0.5, crowd[0].y + 0.5);
    if (surface.mayShow(spot, 0)) brush.label(`×${crowd.length}`, moved(spot.point, [1, -0.3, 0], surface.thingSize), textPixels(surface, spot.point, 0.26), WHITE, 1.5);
  }
}

/** @param {Surface} surface @param {number[]} point @param {number} share Of a tile. */
const textPixels = (surface, point, share) => Math.max(13, Math.min(44, share * surface.thingSize * surface.scaleAt(point)));

/** @param {Brush} brush @param {Sight} sight */
export function drawChoice(brush, { world, chosen, marked, colourOf }) {
  if (chosen) for (const [x, y] of tilesInSight(chosen.player, world.game)) brush.tile(x, y, colourOf(chosen.player.team), 0.17);
  if (!marked) return;
  brush.tile(marked.x, marked.y, WHITE, 0.28);
  const { point } = brush.surface.at(marked.x + 0.5, marked.y + 0.5);
  if (marked.graveOf !== undefined) brush.label("✕", point, textPixels(brush.surface, point, 0.7), colourOf(marked.graveOf), 0.7);
}

/** @param {Brush} brush @param {Sight} sight */
export function drawRituals(brush, { world, time, colourOf }) {
  const { surface } = brush;
  const size = surface.thingSize;
  for (const ritual of world.rituals) {
    const [x, y] = [ritual.x + 0.5, ritual.y + 0.5];
    const spot = surface.at(x, y);
    // It is tall enough to be seen from the far side.
    const height = size * (1.6 + 0.3 * ritual.level) + 0.25 * surface.tubeRadius;
    brush.ring(x, y, [0, 0.5, 1, 1.5, 2].map((radius) => [radius * size, 0, 0.5 * (1 - radius / 2) ** 2]), colourOf(world.teamOfRitual(ritual)), { sides: 20 });
    brush.ring(x, y, band(0.9 * size, 0.08 * size, 0.3), WHITE);
    brush.ring(x, y, [[0.8 * size, 0, 0], [0.85 * size, 0, 1], [0.95 * size, 0, 1], [size, 0, 0]], GOLD, { share: world.progressOf(ritual, time), covers: true });
    brush.column(spot, [[0.8 * size, -0.2, 0.3], [0.72 * size, 0.25 * height, 0.13], [0.68 * size, 0.6 * height, 0.04], [0.66 * size, height, 0]], GOLD);
    for (let nth = 0; nth < SPARKS; nth++) {
      const rise = (scattered(nth + 1) + time / TICKS / 160) % 1;
      const [angle, radius] = [nth * 2.4 + 3 * rise, 0.7 * size * scattered(nth + 0.3)];
      const point = moved(moved(moved(spot.point, spot.up, rise * height), spot.east, radius * Math.cos(angle)), spot.south, radius * Math.sin(angle));
      if (point[2] < 0) brush.spark(point, Math.max(1.5, 0.045 * size * surface.scaleAt(point)), "#fff3c4", 1 - rise);
    }
    const top = moved(moved(spot.point, spot.up, 0.3 * height), [0, 1, 0], size);
    if (surface.mayShow(spot, size)) brush.label(`${ritual.level} → ${ritual.level + 1}`, top, textPixels(surface, top, 0.34), GOLD, size);
  }
}

/** @param {Brush} brush @param {Sight} sight @param {Effect} effect */
export function drawEffect(brush, { colourOf }, { kind, team, facing, level, age, ...tile }) {
  const { surface } = brush;
  const [x, y, size] = [tile.x + 0.5, tile.y + 0.5, surface.thingSize];
  const [eased, fading] = [1 - (1 - age) ** 3, Math.min(1, 2 * (1 - age))];
  const spot = surface.at(x, y);
  const say = (/** @type {string} */ text, /** @type {string} */ colour) => {
    const point = moved(spot.point, spot.up, size * (0.6 + 0.6 * eased));
    if (surface.mayShow(spot, 0)) brush.label(text, point, textPixels(surface, point, 0.45), colour, size, fading);
  };
  if (kind === "broadcasts") {
    // In tiles, so that it shows which way a sound goes: round the tube, and over the map's edges.
    const { thingShare, tubeTiles } = surface.camera;
    const radius = 0.4 * thingShare + Math.min(RIPPLE_TILES, tubeTiles / 2) * (1 - (1 - age) ** 2);
    brush.ring(x, y, band(radius, thingShare * (0.1 + 0.2 * age), 0.7 * (1 - age) ** 1.5), colourOf(team), { staysRound: false, sides: 56 });
  } else if (kind === "ejects") {
    for (const reach of [0.45, 0.7]) brush.ring(x, y, band(size * (reach + 0.6 * eased), 0.1 * size, fading), WHITE, { from: (facing - 1) / 4 - 0.09, share: 0.18, sides: 6 });
  } else if (kind === "deaths") {
    say("✕", colourOf(team));
  } else {
    const raised = kind === "raised";
    brush.ring(x, y, band(size * (raised ? 0.9 + 2 * eased : 0.9 - 0.6 * eased), 0.3 * size, fading), raised ? GOLD : BAD, { sides: 40 });
    say(raised ? `Level ${level + 1}` : "Failed", raised ? GOLD : BAD);
  }
}
