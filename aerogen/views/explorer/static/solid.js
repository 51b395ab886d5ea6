// The shape in three dimensions. A surface is coloured by how far each point has moved.

import { $, element, onDrag, onKeys, onZoom, sizeOf } from "./dom.js";
import { normalsOf, shade } from "./raster.js";
import { written } from "./ticks.js";

const HOME = { turn: -2.35, tilt: 0.55, zoom: 1 }; // from ahead, above and to port
const HINT = "drag, or use the arrow keys, to turn";
const SETTLED_MS = 200;
const KEY_PIXELS = 20; // the drag that one press of an arrow key stands for

export class Solid {
  constructor() {
    this.canvas = $("#solid canvas");
    this.pose = { ...HOME };
    this.buffers = new Map();
    const posed = (change) => (...given) => {
      Object.assign(this.pose, change(...given));
      this.#draw();
    };
    const turn = posed((dx, dy) => ({
      turn: this.pose.turn - dx / 120,
      tilt: Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.pose.tilt + dy / 120)),
    }));
    const zoom = posed((factor) => ({ zoom: Math.max(0.3, Math.min(20, this.pose.zoom * factor)) }));
    const reset = posed(() => HOME);
    onDrag(this.canvas, turn);
    onZoom(this.canvas, zoom);
    onKeys(this.canvas, { arrow: (dx, dy) => turn(KEY_PIXELS * dx, KEY_PIXELS * dy), zoom, reset });
    this.canvas.addEventListener("dblclick", reset);
    new ResizeObserver(() => {
      this.buffers.clear();
      this.#draw();
    }).observe(this.canvas);
  }

  reframe() {
    this.frame = null;
  }

  // `other` is a mesh of the same triangles to measure from, if there is one.
  show(mesh, other, { rough, unit }) {
    const { heat, most } = movement(mesh.vertices, other?.vertices);
    this.mesh = { ...mesh, ...normalsOf(mesh), heat };
    this.frame = frameOf(mesh.vertices, this.frame);
    const scale = ["moved by 0", element("span", "heat"), `${rough ? "≈ " : ""}${written(most, 3)}${unit}`];
    $("#solid figcaption").replaceChildren(...(most ? scale : [HINT]));
    this.#draw();
  }

  clear(reason) {
    this.mesh = null;
    this.canvas.getContext("2d").clearRect(0, 0, this.canvas.width, this.canvas.height);
    $("#solid figcaption").textContent = reason;
  }

  // Coarsely while it moves, and with smooth edges once it rests.
  #draw(fineness = 1) {
    const size = sizeOf(this.canvas);
    clearTimeout(this.timer);
    if (!this.mesh || !this.frame || !size.width || !size.height) return;
    if (fineness === 1) this.timer = setTimeout(() => this.#draw(Math.max(2, devicePixelRatio)), SETTLED_MS);
    const [width, height] = [size.width, size.height].map((length) => Math.round(fineness * length));
    if (!this.buffers.has(width)) this.buffers.set(width, [new ImageData(width, height), new Float32Array(width * height)]);
    const [image, depths] = this.buffers.get(width);
    const [wide, tall] = this.frame.map(([low, high]) => high - low);
    const scale = 0.92 * this.pose.zoom * Math.min(width / wide, (height - 20 * fineness) / tall);
    shade(image, depths, this.mesh, { axes: axesOf(this.pose), centre: centreOf(this.frame), scale });
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.canvas.getContext("2d").putImageData(image, 0, 0);
  }
}

function axesOf({ turn, tilt }) {
  const [c, s, level, rise] = [Math.cos(turn), Math.sin(turn), Math.cos(tilt), Math.sin(tilt)];
  return [[-s, c, 0], [-rise * c, -rise * s, level], [level * c, level * s, rise]];
}

// The least and greatest reach along each axis of the home view, taking in those of an earlier frame.
function frameOf(vertices, earlier) {
  return axesOf(HOME).map(([x, y, z], axis) => {
    let [low, high] = earlier?.[axis] ?? [Infinity, -Infinity];
    for (let i = 0; i < vertices.length; i += 3) {
      const along = x * vertices[i] + y * vertices[i + 1] + z * vertices[i + 2];
      low = Math.min(low, along);
      high = Math.max(high, along);
    }
    return [low, high];
  });
}

function centreOf(frame) {
  const axes = axesOf(HOME);
  return [0, 1, 2].map((axis) => frame.reduce((sum, [low, high], k) => sum + ((low + high) / 2) * axes[k][axis], 0));
}

function movement(vertices, others) {
  const heat = new Float32Array(vertices.length / 3);
  let most = 0;
  for (let i = 0; others && i < vertices.length; i += 3) {
    const x = vertices[i] - others[i], y = vertices[i + 1] - others[i + 1], z = vertices[i + 2] - others[i + 2];
    heat[i / 3] = Math.sqrt(x * x + y * y + z * z);
    most = Math.max(most, heat[i / 3]);
  }
  for (let i = 0; most && i < heat.length; i++) heat[i] /= most;
  return { heat, most };
}
