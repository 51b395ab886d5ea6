// The training shapes and trials along the two directions that change the shape most, with a few drawn.

import { ask } from "./api.js";
import { $ } from "./dom.js";
import { Follower } from "./follower.js";
import { MARKS } from "./marks.js";
import { Scatter } from "./scatter.js";
import { fitted, paint, sketchBoxes } from "./sketch.js";

const THUMBNAILS = { aerofoil: [58, 24], aircraft: [36, 36], image: [28, 28] }; // pixels
const CROWD = 20; // trials, beyond which the map opens on them

export class DesignMap extends Scatter {
  inset = [8, 8, 8, 8];
  path = [];
  thumbnails = [];

  constructor({ kind, is_study }, picked) {
    super($("#map .pane"), "The map of shapes", picked);
    if (!is_study) $("#map h2 .muted").textContent = "along the first two sliders";
    this.size = THUMBNAILS[kind];
    this.sketches = new Map();
    this.fetcher = new Follower({
      delay: 150,
      ask: async (keys) => {
        for (const start of keys) this.sketches.set(start, await ask("sketch", { design: { start } }));
        return keys;
      },
      show: () => this.draw(),
    });
    $("#fit-all").addEventListener("click", () => this.#frame(this.points, 0));
    $("#fit-trials").addEventListener("click", () => this.#frame(this.#own, 0));
  }

  // A few odd shapes would squeeze all the rest into a corner.
  fit() {
    if (!this.points.length) return;
    this.#frame(this.#own.length > CROWD ? this.#own : this.points, 0.004);
  }

  get #own() {
    return this.points.filter(({ mark }) => mark !== "training");
  }

  #frame(points, leftOut) {
    const box = [0, 1].flatMap((axis) => {
      const sorted = points.map(({ place }) => place[axis]).sort((a, b) => a - b);
      const skipped = Math.floor(leftOut * sorted.length);
      return [sorted[skipped], sorted.at(-1 - skipped)];
    });
    const pad = (side) => 0.09 * (box[side | 1] - box[side & 2]) || 1;
    this.box = box.map((end, side) => end + (side % 2 ? pad(side) : -pad(side)));
    this.draw();
  }

  showPath(places) {
    this.path = places;
    this.redrawAbove();
  }

  showPlace(place) {
    this.place = place;
    this.redrawAbove();
  }

  drawBelow(pen) {
    const training = this.points.filter(({ mark }) => mark === "training");
    const others = this.points.slice(training.length);
    this.drawPoints(pen, training);
    if (this.size) this.#drawThumbnails(pen, training, others);
    this.drawPoints(pen, others);
  }

  drawAbove(pen) {
    this.line(pen, this.path, "#d9480fb0", 1.8);
    if (this.place) MARKS.shown(pen, ...this.pixelWithin(this.place));
  }

  pointAt(x, y) {
    const dot = super.pointAt(x, y);
    const thumbnail = this.thumbnails.find(({ place }) => this.#overlap(this.pixel(place), [x, y], 0.4));
    return dot && dot.mark !== "training" ? dot : (thumbnail ?? dot);
  }

  // As many as fit without covering each other or a trial.
  #drawThumbnails(pen, training, others) {
    const [[width, height], [x0, x1, y0, y1]] = [this.size, this.edges];
    const [trials, taken] = [others.map(({ place }) => this.pixel(place)), []];
    const chosen = training.filter(({ place }) => {
      const [x, y] = this.pixel(place);
      if (x < x0 + width / 3 || x > x1 - width / 3 || y < y1 + height / 3 || y > y0 - height / 3) return false;
      const free = (others, share) => !others.some((other) => this.#overlap(other, [x, y], share));
      return free(taken, 1.35) && free(trials, 0.55) && taken.push([x, y]);
    });
    this.thumbnails = chosen.filter(({ key }) => this.sketches.has(key));
    for (const { key, place } of this.thumbnails) {
      const [sketch, [x, y]] = [this.sketches.get(key), this.pixel(place)];
      const to = fitted(sketchBoxes(sketch)[0], x - width / 2, y - height / 2, width, height);
      paint(pen, sketch, to, { stroke: "white", width: 4 });
      paint(pen, sketch, to, { fill: "#66788a", stroke: "#66788a", width: 0.4 });
    }
    const missing = chosen.filter(({ key }) => !this.sketches.has(key)).map(({ key }) => key);
    this.fetcher.follow(missing.length ? missing : null);
  }

  #overlap(a, b, share) {
    return Math.abs(a[0] - b[0]) < share * this.size[0] && Math.abs(a[1] - b[1]) < share * this.size[1];
  }
}
