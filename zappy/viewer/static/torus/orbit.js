// The torus's camera. Its x and y are the map point that faces the viewer; the world slides over the torus to bring it there.
import { Camera } from "../map/camera.js";
import { clamped, shortest } from "../shared/geometry.js";
import { Surface } from "./surface.js";

const TURN = 2 * Math.PI;
/** The ring's radius is at least so many times the tube's, which leaves a hole to see through. */
const LEAST_RING = 2.4;
/** The lens's focal length, in halves of the view's shorter side. */
const FOCAL_LENGTH = 3.2;
// How far above the ring's plane the viewer is, in radians.
const [LOWEST, USUAL_PITCH, HIGHEST] = [-1, 0.76, 1.25];
const LARGEST_TILE = 260;
/** A tube of fewer tiles is too thin for things of full size. */
const ROOMY_TUBE = 6;
/** A projector's wide shot goes round in so many seconds. */
const SECONDS_A_TURN = 70;

export class Orbit extends Camera {
  pitch = USUAL_PITCH;
  closeTiles = 7.5;
  smallestTile = 1 / 70;

  /** The map's longer side goes round the ring, and the shorter one round the tube. */
  get isUpright() {
    return this.rows > this.columns;
  }

  get ringTiles() {
    return Math.max(this.columns, this.rows);
  }

  get tubeTiles() {
    return Math.min(this.columns, this.rows);
  }

  /** Lengths are in the tiles of the tube. */
  get tubeRadius() {
    return this.tubeTiles / TURN;
  }

  get ringRadius() {
    return Math.max(LEAST_RING * this.tubeRadius, this.ringTiles / TURN);
  }

  get thingShare() {
    return Math.min(1, this.tubeTiles / ROOMY_TUBE);
  }

  /** In pixels. */
  get focalLength() {
    return (FOCAL_LENGTH * Math.min(this.width, this.height)) / 2;
  }

  get fitScale() {
    // Players stand up from the surface, and the near side looks larger.
    const [ring, tube] = [this.ringRadius, this.tubeRadius + 0.5 * this.thingShare];
    const across = (ring + tube) * 1.08;
    const down = (ring * Math.sin(Math.max(USUAL_PITCH, Math.abs(this.pitch))) + tube) * 1.14;
    return Math.max(0.1, Math.min(this.width / 2 / across, this.height / 2 / down));
  }

  get state() {
    return [...super.state, this.pitch];
  }

  fit() {
    this.scale = this.fitScale;
  }

  /** An offset on the map as one round the ring and one down the tube. @param {number} east @param {number} south */
  turned(east, south) {
    return this.isUpright ? [south, -east] : [east, south];
  }

  /** The reverse of `turned`. @param {number} along @param {number} down */
  unturned(along, down) {
    return this.isUpright ? [-down, along] : [along, down];
  }

  /** @param {number} x @param {number} y */
  centre(x, y) {
    const { fitted } = this;
    super.centre(x, y);
    this.fitted = fitted;
  }

  /** The viewer goes round the torus. Where it can rise or sink no further, the world rolls through the hole.
   * @param {number} right @param {number} down */
  drag(right, down) {
    const { ringRadius, tubeRadius, scale } = this;
    const tileLength = ((ringRadius + tubeRadius / 2) * TURN) / this.ringTiles;
    // From afar the tube is thin, and would spin under the pointer.
    const angle = Math.sign(down) * Math.min(Math.abs(down) / scale / tubeRadius, Math.abs(down) / 200);
    const [east, south] = this.unturned(-right / scale / tileLength, -angle * tubeRadius);
    this.centre(this.x + east, this.y + south);
    this.pitch = clamped(this.pitch + angle, LOWEST, HIGHEST);
  }

  /** @param {number} x @param {number} y */
  shows(x, y) {
    const [along, down] = this.turned(shortest(x - this.x, this.columns), shortest(y - this.y, this.rows));
    const isNear = Math.hypot(2.5 * along, down) * this.scale < Math.min(this.width, this.height) / 2;
    return isNear && Math.abs(along) < this.ringTiles / 8 && Math.abs(down) < this.tubeTiles / 8;
  }

  /** @param {number} x @param {number} y @param {number} scale @param {number} share */
  glide(x, y, scale, share) {
    this.fitted = false;
    this.centre(this.x + share * shortest(x - this.x, this.columns), this.y + share * shortest(y - this.y, this.rows));
    this.scale += share * (scale - this.scale);
    this.pitch += share * (USUAL_PITCH - this.pitch);
  }

  /** The world turns and rolls slowly, so that all of it passes by. @param {number} share @param {number} seconds */
  glideOut(share, seconds) {
    const [east, south] = this.unturned(this.ringTiles, -this.tubeTiles).map((tiles) => (tiles * seconds) / SECONDS_A_TURN);
    this.centre(this.x + east, this.y + south);
    this.glide(this.x, this.y, this.fitScale, share);
  }

  /** The world slides so that the map point under (left, top), if any, stays there.
   * @param {number} factor @param {number} [left] @param {number} [top] */
  zoom(factor, left, top) {
    const pointedAt = () => (left === undefined || top === undefined ? undefined : new Surface(this, 1).under(left - this.width / 2, top - this.height / 2));
    const before = pointedAt();
    this.scale = clamped(this.scale * factor, this.fitScale, Math.max(LARGEST_TILE / this.thingShare, 2 * this.fitScale));
    this.fitted = this.scale <= this.fitScale;
    if (!before) return;
    // If the pointer is now beside the torus, the point comes to the front.
    const after = pointedAt() ?? this;
    this.centre(this.x + before.x - after.x, this.y + before.y - after.y);
  }
}
