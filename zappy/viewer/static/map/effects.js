// What is drawn for a while: sounds, rituals, ejections, deaths, and the chosen player's view.
import { BAD, GOLD, drawLabel } from "../shared/art.js";
import { STEPS, tilesInSight } from "../shared/geometry.js";
import { TICKS } from "../shared/types.js";

/** @import { News, Player } from "../shared/types.js" */
/** @import { World } from "../history/world.js" */
/** @import { Scene } from "./flat.js" */
/** @typedef {{kind: string, x: number, y: number, facing: number, team?: string, level: number, age: number}} Effect Its age goes from 0 to 1. */

const MOST_SOUNDS = 14;
/** How long the effect of each of the feed's topics lasts. */
const SECONDS = { broadcasts: 0.8, ejects: 0.6, deaths: 2, rituals: 1.6 };
/** In units a second. A picture that stands still has the effects of this speed, however it was reached. */
const STILL_PACE = 100;
/** Above this speed effects get shorter, so that a ritual's is gone before the next ritual can end. */
const FASTEST_PACE = 180;

/** @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {number} radius
 * @param {string} colour @param {number} width @param {number} [share] Of the circle, from the top. */
function ring(context, x, y, radius, colour, width, share = 1) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width, lineCap: "round" });
  context.beginPath();
  context.arc(x, y, radius, -Math.PI / 2, -Math.PI / 2 + 2 * Math.PI * share);
  context.stroke();
}

/** @param {Scene} scene @param {Player} player */
export function drawSight({ context, camera, world, colourOf }, player) {
  Object.assign(context, { fillStyle: colourOf(player.team), globalAlpha: 0.17 });
  for (const [x, y] of tilesInSight(player, world.game)) context.fillRect(camera.screenX(x) + 0.5, camera.screenY(y) + 0.5, camera.scale - 1, camera.scale - 1);
  context.globalAlpha = 1;
}

/** @param {Scene} scene */
export function drawRituals({ context, camera, world, time, colourOf }) {
  const radius = Math.max(13, camera.scale * 0.74);
  for (const ritual of world.rituals) {
    const [x, y] = [camera.screenX(ritual.x + 0.5), camera.screenY(ritual.y + 0.5)];
    const colour = colourOf(world.teamOfRitual(ritual));
    const glow = context.createRadialGradient(x, y, radius / 3, x, y, radius * 2);
    glow.addColorStop(0, `${colour}66`);
    glow.addColorStop(1, `${colour}00`);
    context.fillStyle = glow;
    context.fillRect(x - 2 * radius, y - 2 * radius, 4 * radius, 4 * radius);
    const width = Math.max(2.5, radius / 9);
    ring(context, x, y, radius, "#ffffff30", width);
    ring(context, x, y, radius, GOLD, width, world.progressOf(ritual, time));
    if (camera.scale >= 24) {
      drawLabel(context, `${ritual.level} → ${ritual.level + 1}`, x, y + (ritual.y ? -1 : 1) * (radius + 13), Math.max(12, radius / 2.8), GOLD);
    }
  }
}

/** @param {News} news @param {number} age @returns {Effect} */
function effectOf({ topic, event, team, figure: [x, y, facing] = [event.x, event.y, 0, 0] }, age) {
  const kind = topic === "rituals" ? (event.shortfall ? "failed" : "raised") : topic;
  return { kind, x, y, facing, team, level: event.level, age };
}

/** They come from the feed's rows, so they too depend only on the unit and the speed.
 * @param {World} world @param {number} time @param {number} unitsPerSecond 0 while the picture stands still. */
export function effectsAt(world, time, unitsPerSecond) {
  const pace = Math.min(FASTEST_PACE, unitsPerSecond || STILL_PACE);
  return Object.entries(SECONDS).flatMap(([topic, seconds]) =>
    (world.feed.get(topic) ?? []).slice(topic === "broadcasts" ? -MOST_SOUNDS : 0).flatMap((news) => {
      // The world is as at the end of the unit, which may be a little later than `time`.
      const age = Math.max(0, time - news.time) / TICKS / (seconds * pace);
      return age < 1 ? effectOf(news, age) : [];
    }),
  );
}

/** @param {Scene} scene */
export function drawEffects(scene) {
  const { context, camera, effects } = scene;
  for (const effect of effects) {
    context.globalAlpha = Math.min(1, 2 * (1 - effect.age));
    drawEffect(scene, effect, camera.screenX(effect.x + 0.5), camera.screenY(effect.y + 0.5));
  }
  context.globalAlpha = 1;
}

/** @param {Scene} scene @param {Effect} effect @param {number} x @param {number} y */
function drawEffect({ context, camera, colourOf }, { kind, team, facing, level, age }, x, y) {
  const tile = Math.max(18, camera.scale);
  const eased = 1 - (1 - age) ** 3;
  const colour = colourOf(team);
  if (kind === "broadcasts") {
    context.globalAlpha = 0.6 * (1 - age) ** 1.5;
    ring(context, x, y, tile * (0.4 + 2.2 * eased), colour, 2);
  } else if (kind === "ejects") {
    const [dx, dy] = STEPS[facing];
    const heading = Math.atan2(dy, dx);
    Object.assign(context, { strokeStyle: "#fff", lineWidth: tile / 12, lineCap: "round" });
    for (const reach of [0.45, 0.7]) {
      context.beginPath();
      context.arc(x, y, tile * (reach + 0.6 * eased), heading - 0.55, heading + 0.55);
      context.stroke();
    }
  } else if (kind === "deaths") {
    drawLabel(context, "✕", x, y - (tile * eased) / 2, tile * 0.7, colour);
  } else {
    const raised = kind === "raised";
    ring(context, x, y, tile * (raised ? 0.7 + 1.6 * eased : 0.7 - 0.5 * eased), raised ? GOLD : BAD, tile / 10);
    drawLabel(context, raised ? `Level ${level + 1}` : "Failed", x, y - tile * (1 + eased / 2), Math.max(13, tile / 2.6), raised ? GOLD : BAD);
  }
}
