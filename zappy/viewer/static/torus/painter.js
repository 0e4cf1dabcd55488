// All that speaks to WebGL. Each frame it is handed triangles that are already where the viewer has them.

/** @import { Mesh } from "./meshes.js" */
/** @import { Surface, Vector } from "./surface.js" */

/** A vertex has a point, three numbers whose meaning depends on the pass, and a colour. */
const FLOATS = 10;

const VERTEX_SHADER = `#version 300 es
uniform vec4 lens;
layout(location = 0) in vec3 aPoint;
layout(location = 1) in vec3 aDetail;
layout(location = 2) in vec4 aColour;
out vec3 point, detail;
out vec4 colour;
void main() {
  point = aPoint; detail = aDetail; colour = aColour;
  gl_Position = vec4(aPoint.xy * lens.xy, aPoint.z * lens.z + lens.w, -aPoint.z);
}`;

const LIGHT = "const vec3 LIGHT = vec3(-.42, .66, .62);";
const FRAGMENT_SHADERS = {
  // Detail is the normal. Colour holds the map point, and how lit and how near the horizon it is.
  ground: `uniform vec2 mapSize;
    void main() {
      vec2 at = mod(colour.xy, mapSize), tile = floor(at), pixel = fwidth(colour.xy);
      vec2 toLine = (.5 - abs(at - tile - .5)) / pixel, toSeam = min(at, mapSize - at) / pixel;
      float clarity = clamp(1.3 - 7. * max(pixel.x, pixel.y), 0., 1.);
      vec3 shade = vec3(.105, .175, .33) + clarity * (mod(tile.x + tile.y, 2.) - .5) * vec3(.022, .036, .06);
      shade += clarity * max(0., 1. - min(toLine.x, toLine.y)) * vec3(.07, .12, .19);
      shade = mix(shade, vec3(.96, .77, .26), .4 * max(0., 1. - min(toSeam.x, toSeam.y) / 1.2));
      result = vec4(shade * colour.z + colour.w * colour.w * vec3(.16, .42, .8), 1.);
    }`,
  // Detail is the normal, and alpha is how much the thing shines by itself.
  solids: `${LIGHT}
    void main() {
      vec3 normal = normalize(detail), toEye = normalize(-point);
      float shine = pow(max(0., dot(normal, normalize(LIGHT + toEye))), 40.), rim = 1. - abs(dot(normal, toEye));
      float lit = mix(.4 + .72 * max(0., dot(normal, LIGHT)), 1.1, colour.a);
      result = vec4(colour.rgb * lit + .45 * shine + rim * rim * rim * vec3(.14, .24, .4), 1.);
    }`,
  // Light is added to what lies behind it, unless detail.x says that it covers that.
  glows: "void main() { result = vec4(colour.rgb, detail.x) * colour.a; }",
  // Detail is the place in the sheet of texts.
  labels: "uniform sampler2D texts; void main() { result = texture(texts, detail.xy) * vec4(colour.rgb, 1.) * colour.a; }",
};

/** @typedef {keyof typeof FRAGMENT_SHADERS} Pass */

/** The triangles of one pass. Its memory is kept from frame to frame. */
export class Batch {
  vertices = new Float32Array(FLOATS * 1024);
  corners = new Uint32Array(1024);
  vertexCount = 0;
  cornerCount = 0;

  clear() {
    this.vertexCount = this.cornerCount = 0;
  }

  /** Adds triangles. Their vertices must follow. @param {number[]} corners @param {number} vertices How many will follow. */
  begin(corners, vertices) {
    if (this.cornerCount + corners.length > this.corners.length) this.corners = grown(this.corners, new Uint32Array(2 * (this.cornerCount + corners.length)));
    if ((this.vertexCount + vertices) * FLOATS > this.vertices.length) this.vertices = grown(this.vertices, new Float32Array(2 * (this.vertexCount + vertices) * FLOATS));
    for (const corner of corners) this.corners[this.cornerCount++] = this.vertexCount + corner;
  }

  /** @param {Vector} point @param {Vector} detail @param {number[]} colour @param {number} alpha */
  vertex(point, detail, colour, alpha) {
    const { vertices } = this;
    const at = this.vertexCount++ * FLOATS;
    for (let axis = 0; axis < 3; axis++) {
      vertices[at + axis] = point[axis];
      vertices[at + 3 + axis] = detail[axis];
      vertices[at + 6 + axis] = colour[axis];
    }
    vertices[at + 9] = alpha;
  }

  /** @param {Mesh} mesh @param {Vector} origin @param {Vector[]} axes Right, up and backwards.
   * @param {number} size @param {number[]} colour @param {number} shine */
  mesh({ points, normals, triangles }, origin, [right, up, back], size, colour, shine) {
    this.begin(triangles, points.length / 3);
    const [point, normal] = [[0, 0, 0], [0, 0, 0]];
    for (let at = 0; at < points.length; at += 3) {
      for (let axis = 0; axis < 3; axis++) {
        point[axis] = origin[axis] + size * (points[at] * right[axis] + points[at + 1] * up[axis] + points[at + 2] * back[axis]);
        normal[axis] = normals[at] * right[axis] + normals[at + 1] * up[axis] + normals[at + 2] * back[axis];
      }
      this.vertex(point, normal, colour, shine);
    }
  }
}

/** @template {Float32Array | Uint32Array} T @param {T} old @param {T} larger */
function grown(old, larger) {
  larger.set(old);
  return larger;
}

export class Painter {
  /** @type {Record<Pass, Batch>} In the order of drawing. */
  batches = { ground: new Batch(), solids: new Batch(), glows: new Batch(), labels: new Batch() };
  #gl;
  #programs;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#programs = new Map(Object.entries(FRAGMENT_SHADERS).map(([pass, code]) => [pass, this.#compile(code)]));
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    for (const [place, size] of [3, 3, 4].entries()) {
      gl.enableVertexAttribArray(place);
      gl.vertexAttribPointer(place, size, gl.FLOAT, false, 4 * FLOATS, 12 * place);
    }
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_NEAREST);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    gl.enable(gl.DEPTH_TEST);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.clearColor(0.02, 0.03, 0.06, 1);
  }

  /** @param {string} code */
  #compile(code) {
    const gl = this.#gl;
    const program = /** @type {WebGLProgram} */ (gl.createProgram());
    const fragment = `#version 300 es\nprecision highp float; in vec3 point, detail; in vec4 colour; out vec4 result; ${code}`;
    for (const [kind, source] of /** @type {const} */ ([[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, fragment]])) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`A shader does not compile: ${gl.getProgramInfoLog(program)}`);
    return { program, lens: gl.getUniformLocation(program, "lens"), mapSize: gl.getUniformLocation(program, "mapSize") };
  }

  /** @param {HTMLCanvasElement} sheet The texts that labels show. */
  useTexts(sheet) {
    const gl = this.#gl;
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, sheet);
    gl.generateMipmap(gl.TEXTURE_2D);
  }

  /** Draws the batches, and empties them. @param {Surface} surface */
  paint({ camera, focalLength, distance, farthest, isClosed }) {
    const gl = this.#gl;
    const nearest = distance / 20;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    for (const [pass, { program, lens, mapSize }] of this.#programs) {
      const batch = this.batches[/** @type {Pass} */ (pass)];
      const isOpaque = pass === "ground" || pass === "solids";
      gl.depthMask(isOpaque);
      gl[isOpaque ? "disable" : "enable"](gl.BLEND);
      gl[pass === "solids" || (pass === "ground" && isClosed) ? "enable" : "disable"](gl.CULL_FACE);
      gl.useProgram(program);
      gl.uniform4f(lens, (2 * focalLength) / camera.width, (2 * focalLength) / camera.height, (nearest + farthest) / (nearest - farthest), (2 * nearest * farthest) / (nearest - farthest));
      gl.uniform2f(mapSize, camera.columns, camera.rows);
      gl.bufferData(gl.ARRAY_BUFFER, batch.vertices.subarray(0, batch.vertexCount * FLOATS), gl.STREAM_DRAW);
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, batch.corners.subarray(0, batch.cornerCount), gl.STREAM_DRAW);
      if (batch.cornerCount) gl.drawElements(gl.TRIANGLES, batch.cornerCount, gl.UNSIGNED_INT, 0);
      batch.clear();
    }
  }
}
