// The trials' results, with the Pareto front or the best so far, and where the design shown would lie.

import { $ } from "./dom.js";
import { MARKS } from "./marks.js";
import { Scatter } from "./scatter.js";
import { ticks, written } from "./ticks.js";

const TRIAL = ""; // the name of the axis that counts trials

export class Front extends Scatter {
  readings = [];

  constructor(picked) {
    super($("#front .pane"), "The trials' results", picked);
    this.selects = [$("#front-x"), $("#front-y")];
    for (const select of this.selects) select.addEventListener("change", () => this.fit());
  }

  // `trials` are the map's points, with their `number` and `values`.
  showStudy({ objectives, axes }, trials) {
    const count = { name: TRIAL, label: "trial", range: [-1, 1.06 * trials.length + 1], limits: [] };
    if (!this.axes) {
      const names = objectives.length > 1 ? objectives : [TRIAL, objectives[0]];
      this.selects.forEach((select, side) => {
        select.append(...[...axes, count].map(({ name, label }) => new Option(label, name)));
        select.value = names[side];
      });
    }
    Object.assign(this, { objectives, trials, axes: [...axes, count] });
    this.fit(this.isPanned);
  }

  // The measures and outputs of the design shown, as far as they are known.
  showDesign(readings, trial, predicted) {
    Object.assign(this, { readings, trial, predicted });
    this.redrawAbove();
  }

  fit(keepView = false) {
    this.shownAxes = this.selects.map(({ value }) => this.axes.find(({ name }) => name === value));
    const placed = this.trials.map((trial) => {
      const place = this.shownAxes.map(({ name }) => (name === TRIAL ? trial.number : trial.values[name]));
      const lines = this.shownAxes.map((axis, side) => `${axis.label} ${written(place[side] ?? 0, 4)} ${axis.unit}`);
      return { ...trial, place, title: [trial.title, ...lines.filter((_, side) => this.shownAxes[side].name)].join("\n") };
    });
    this.setPoints(placed.filter(({ place, state }) => place.every(Number.isFinite) && state.endsWith("feasible")));
    if (!keepView) Object.assign(this, { isPanned: false, box: this.shownAxes.flatMap(({ range }) => range) });
    this.draw();
  }

  drawBelow(pen) {
    const [x0, x1, y0, y1] = this.edges;
    Object.assign(pen, { fillStyle: "#52606d", textBaseline: "middle", textAlign: "center" });
    if (!this.points.length) return pen.fillText("No results yet", x1 / 2, y0 / 2);
    this.drawAxes(pen, ...this.shownAxes.map(({ label, unit }) => (unit ? `${label} (${unit})` : label)));
    this.clipped(pen, () => {
      this.line(pen, this.#staircase(), "#16324f", 1.2);
      pen.setLineDash([4, 3]);
      for (const x of this.shownAxes[0].limits) this.line(pen, [[x, this.box[2]], [x, this.box[3]]], "#c0392b", 1);
      for (const y of this.shownAxes[1].limits) this.line(pen, [[this.box[0], y], [this.box[1], y]], "#c0392b", 1);
    });
    this.drawPoints(pen, this.points);
    const hidden = this.points.filter(({ place }) => !this.inView(place)).length;
    const note = hidden ? `${hidden} off the scale` : "";
    Object.assign(pen, { fillStyle: "#52606d", textAlign: "left" }).fillText(note, x0 + 3, y0 - 8);
  }

  drawAbove(pen) {
    if (!this.points.length) return;
    const value = this.trial ?? this.trials.length;
    const counted = { value, low: value, high: value };
    const [x, y] = this.shownAxes.map(({ name }) => (name === TRIAL ? counted : this.readings.find((one) => one.name === name)));
    if (!x || !y) return;
    const [across, down] = this.pixelWithin((this.place = [x.value, y.value]));
    if (this.predicted) {
      const [left, bottom] = this.pixelWithin([x.low, y.low]);
      const [right, top] = this.pixelWithin([x.high, y.high]);
      Object.assign(pen, { strokeStyle: "#5f3a91", lineWidth: 1.3 });
      pen.stroke(new Path2D(`M${left} ${down}H${right}M${across} ${top}V${bottom}`));
    }
    MARKS[this.predicted ? "predicted" : "shown"](pen, across, down);
    if (this.inView([x.value, y.value])) return;
    const rightwards = across < (this.edges[0] + this.edges[1]) / 2;
    Object.assign(pen, { fillStyle: "#52606d", textBaseline: "middle", textAlign: rightwards ? "left" : "right" });
    pen.fillText("off the scale", across + (rightwards ? 10 : -10), down + (down < this.edges[3] + 10 ? 8 : -8));
  }

  // The best so far against the trial's number, or the front of a study's only two objectives.
  #staircase() {
    const [x, y] = this.shownAxes;
    const along = x.name === TRIAL ? 1 : this.objectives.length === 2 && x !== y ? x.sign : 0;
    if (!along || !y.sign) return [];
    const places = this.points.filter(({ state }) => state === "feasible").map(({ place }) => place);
    const corners = [];
    for (const place of places.sort((a, b) => along * (a[0] - b[0]))) {
      const last = corners.at(-1);
      if (!last) corners.push(place);
      else if (y.sign * place[1] < y.sign * last[1]) corners.push([place[0], last[1]], place);
    }
    return x.name === TRIAL && corners.length ? [...corners, [this.trials.length - 1, corners.at(-1)[1]]] : corners;
  }
}
