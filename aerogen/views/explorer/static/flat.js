// The shape's views or its picture, over a grid and under the outline that it is compared with.

import { $, cleared } from "./dom.js";
import { arranged, joined, paint, sketchBoxes } from "./sketch.js";
import { roundStep, written } from "./ticks.js";

const MARGIN = 18;

export class Flat {
  constructor({ kind }) {
    this.canvas = $("#flat canvas");
    this.boxes = [];
    this.kind = kind;
    new ResizeObserver(() => this.sketch && this.#draw()).observe(this.canvas);
  }

  reframe() {
    this.boxes = [];
  }

  show({ sketch, in_metres, against }, ghost) {
    const unit = this.kind === "aerofoil" ? "chord" : in_metres ? "m" : null;
    Object.assign(this, { sketch, unit, ghost: sketch.views && ghost, ghostTitle: against });
    // The frame only grows while one design is changed, so that a change of size is seen as one.
    const frames = [this.boxes, sketchBoxes(sketch), this.ghost ? sketchBoxes(this.ghost) : []];
    const count = Math.max(...frames.map((boxes) => boxes.length));
    this.boxes = Array.from({ length: count }, (_, view) => joined(frames.map((boxes) => boxes[view]).filter(Boolean)));
    this.#draw();
  }

  #draw() {
    const { pen, width, height } = cleared(this.canvas);
    const maps = arranged(this.boxes, MARGIN, MARGIN / 2, width - 2 * MARGIN, height - 2 * MARGIN);
    const notes = [];
    if (this.unit && maps[0].scale > 0) notes.push(`grid ${written(grid(pen, maps[0], width, height))} ${this.unit}`);
    maps.forEach((to, view) => {
      paint(pen, this.sketch, to, { view, fill: "#b0c8e0d8", stroke: "#16324f", width: view ? 1 : 1.3 });
      if (this.ghost) paint(pen, this.ghost, to, { view, stroke: "#d9480f", dash: [4, 3] });
    });
    if (this.ghost) notes.unshift(`dashed: ${this.ghostTitle}`);
    $("#flat figcaption").textContent = notes.join(" · ");
  }
}

function grid(pen, to, width, height) {
  const step = roundStep(28 / to.scale);
  const gap = step * to.scale;
  pen.fillStyle = "#e6ebf0";
  for (let x = to.x(0) % gap; x < width; x += gap) pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = to.y(0) % gap; y < height; y += gap) pen.fillRect(0, Math.round(y), width, 1);
  return step;
}
