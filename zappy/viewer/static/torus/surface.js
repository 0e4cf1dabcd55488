// Where each point of the map is in one frame. The viewer is at the origin and looks along -z, with y up.
import { clamped, shortest, wrapped } from "../shared/geometry.js";

/** @import { Orbit } from "./orbit.js" */
/** @typedef {number[]} Vector */
/** @typedef {{point: Vector, up: Vector, east: Vector, south: Vector}} Spot A point of the surface, and the directions there. */

const TURN = 2 * Math.PI;
/** The ground in the middle of the view leans back by this angle, so that players are seen standing on it. */
const LEAN = 0.55;
/** Once the view has closed in so many times, it is centred on the ground and no longer on the hole. */
const CLOSE_ZOOM = 1.7;
/** The near side looks larger, so the whole torus is centred on a point towards it. */
const NEAR_SIDE = 0.2;
/** The least curvature: a sheet with none would have an infinite radius. */
const FLAT = 0.002;

/** @param {number} from @param {number} to @param {number} share */
const mixed = (from, to, share) => from + (to - from) * share;

/** Goes smoothly from 0 to 1 between two values. @param {number} from @param {number} to @param {number} value */
function eased(from, to, value) {
  const share = clamped((value - from) / (to - from), 0, 1);
  return share * share * (3 - 2 * share);
}

export class Surface {
  /** @param {Orbit} camera @param {number} rolled From 0, the flat map, by way of a tube to 1, the torus. */
  constructor(camera, rolled) {
    const { ringRadius, tubeRadius, ringTiles, tubeTiles, pitch, scale, fitScale, focalLength, width, height } = camera;
    this.camera = camera;
    /** Until then, the back of the ground can be seen. */
    this.isClosed = rolled === 1;
    this.tubeBend = Math.max(FLAT, eased(0, 0.55, rolled));
    this.ringBend = Math.max(FLAT, eased(0.35, 1, rolled));
    /** Of a tile, along the ring. */
    this.tileLength = mixed(1, (ringRadius * TURN) / ringTiles, this.ringBend);
    /** Round the tube from its outer equator, of the point that faces the viewer. */
    this.facing = pitch + LEAN * this.tubeBend;
    this.ringRadius = ringRadius;
    this.tubeRadius = tubeRadius;
    this.focalLength = focalLength;
    this.sinPitch = Math.sin(pitch);
    this.cosPitch = Math.cos(pitch);
    const onGround = mixed(1, eased(1, CLOSE_ZOOM, scale / fitScale), this.ringBend);
    /** What the view is centred on. The torus's own centre is 0, and its axis is y. */
    this.target = [0, onGround * tubeRadius * Math.sin(this.facing), mixed(NEAR_SIDE * ringRadius, ringRadius + tubeRadius * Math.cos(this.facing), onGround)];
    const flatScale = camera.fitted ? 0.95 * Math.min(width / ringTiles, height / tubeTiles) : scale;
    this.distance = focalLength * mixed(1 / flatScale, 1 / scale, this.ringBend);
    this.farthest = this.distance + 6 * (ringRadius + tubeRadius) + 20;
    /** The size of a tile's things, which are smaller on a map of few tiles and larger on stretched ones. */
    this.thingSize = camera.thingShare * this.tileLength ** 0.3;
  }

  /** A direction of the torus's own, as the viewer has it. @param {number} x @param {number} y @param {number} z */
  seen(x, y, z) {
    return [x, y * this.cosPitch - z * this.sinPitch, y * this.sinPitch + z * this.cosPitch];
  }

  /** How far a map point is from the one that faces the viewer, the shorter way round. @param {number} x @param {number} y */
  offsetOf(x, y) {
    const { camera } = this;
    return [shortest(x - camera.x, camera.columns), shortest(y - camera.y, camera.rows)];
  }

  /** @param {number} x @param {number} y */
  at(x, y) {
    const [east, south] = this.offsetOf(x, y);
    return this.atOffset(east, south);
  }

  /** @param {number} east @param {number} south @returns {Spot} */
  atOffset(east, south) {
    const { camera, facing, tubeBend, ringBend, ringRadius, tubeRadius, target } = this;
    const [along, down] = camera.turned(east, south);
    // A sheet that is half bent is a part of a circle of twice the radius, and the facing point stays where it is.
    const [tube, ring] = [tubeRadius / tubeBend, ringRadius / ringBend];
    const [roundTube, roundRing] = [facing - down / tube, (along * this.tileLength) / ring];
    const [sinTube, cosTube, sinRing, cosRing] = [Math.sin(roundTube), Math.cos(roundTube), Math.sin(roundRing), Math.cos(roundRing)];
    const fromAxis = ring + tube * cosTube - (tube - tubeRadius) * Math.cos(facing);
    const rise = tube * sinTube - (tube - tubeRadius) * Math.sin(facing);
    const point = this.seen(fromAxis * sinRing, rise - target[1], fromAxis * cosRing - ring + ringRadius - target[2]);
    point[2] -= this.distance;
    const onwards = this.seen(cosRing, 0, -sinRing);
    const downwards = this.seen(sinTube * sinRing, -cosTube, sinTube * cosRing);
    const up = this.seen(cosTube * sinRing, sinTube, cosTube * cosRing);
    return camera.isUpright ? { point, up, east: downwards.map((each) => -each), south: onwards } : { point, up, east: onwards, south: downwards };
  }

  /** Tiles are longer on the outside of the ring than in its hole. @param {number} east @param {number} south */
  lengthOfTileAt(east, south) {
    const roundTube = this.facing - (this.camera.turned(east, south)[1] * this.tubeBend) / this.tubeRadius;
    return this.tileLength * (1 + (this.ringBend * this.tubeRadius * Math.cos(roundTube)) / this.ringRadius);
  }

  /** How many pixels a length of one has there. @param {Vector} point */
  scaleAt(point) {
    return this.focalLength / -point[2];
  }

  /** Pixels from the view's centre, rightwards and downwards. @param {Vector} point */
  onScreen(point) {
    return [point[0] * this.scaleAt(point), -point[1] * this.scaleAt(point)];
  }

  /** Whether something of this height that stands there may be in the picture. @param {Spot} spot @param {number} height */
  mayShow({ point, up }, height) {
    const [x, y, z] = point;
    // What is just beyond the horizon still rises above it.
    const horizon = Math.min(1, 0.1 + Math.sqrt((2 * height) / this.tubeRadius));
    if (z > -0.1 || x * up[0] + y * up[1] + z * up[2] > horizon * Math.hypot(x, y, z)) return false;
    const scale = this.scaleAt(point);
    return (Math.abs(x) - 2 * height) * scale < this.camera.width / 2 && (Math.abs(y) - 2 * height) * scale < this.camera.height / 2;
  }

  /** The map point of the finished torus under a pixel, and its depth. @param {number} right From the view's centre. @param {number} down */
  under(right, down) {
    const { camera, ringRadius, tubeRadius, sinPitch, cosPitch, target, distance } = this;
    const ray = [right / this.focalLength, -down / this.focalLength, -1];
    // A step as long as the distance to the torus cannot pass through it.
    for (let [depth, steps] = [0, 0]; steps < 400; steps++) {
      const [x, seenY, seenZ] = [ray[0] * depth, ray[1] * depth, distance - depth];
      const [y, z] = [seenY * cosPitch + seenZ * sinPitch + target[1], seenZ * cosPitch - seenY * sinPitch + target[2]];
      const outwards = Math.hypot(x, z) - ringRadius;
      const gap = Math.hypot(outwards, y) - tubeRadius;
      if (gap < 0.002) {
        const [east, south] = camera.unturned((Math.atan2(x, z) / TURN) * camera.ringTiles, (this.facing - Math.atan2(y, outwards)) * tubeRadius);
        return { x: wrapped(camera.x + east, camera.columns), y: wrapped(camera.y + south, camera.rows), depth };
      }
      depth += gap / Math.hypot(...ray);
    }
    return undefined;
  }
}
