// Pressures, polars or span loading of the design shown, beside those of the design that it is compared with.

import { ask } from "./api.js";
import { Axes } from "./axes.js";
import { $, cleared, element, same } from "./dom.js";
import { Follower } from "./follower.js";
import { disc } from "./marks.js";
import { boxOf } from "./sketch.js";

const STYLES = [["#16324f", []], ["#d9480f", [4, 3]]]; // as the two shapes are drawn
const FLOW_LABELS = { cl: "CL", reynolds: "Reynolds number", mach: "Mach" };

class Plot extends Axes {
  constructor(section, first) {
    super();
    Object.assign(this, { section, first, select: section.querySelector("select"), canvas: section.querySelector("canvas") });
    section.hidden = false;
    this.select.addEventListener("change", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.canvas);
  }

  // `plots` is a sentence if there are none.
  show(plots) {
    this.plots = plots;
    if (Array.isArray(plots) && !this.select.length) {
      this.select.append(...plots.map(({ title }) => new Option(title)));
      this.select.selectedIndex = Math.max(0, plots.findIndex(({ title }) => title.startsWith(this.first)));
    }
    if (Array.isArray(plots)) plots.forEach(({ title }, index) => (this.select[index].text = title));
    this.#draw();
  }

  get plot() {
    return Array.isArray(this.plots) ? this.plots[this.select.selectedIndex] : null;
  }

  #draw() {
    const { pen, width, height } = cleared(this.canvas);
    if (!this.plot || !width) return;
    const { title, curves, x_label, y_label, x_most, downwards } = this.plot;
    const drawn = curves.flatMap((curve, index) => (curve.points ? [{ ...curve, style: STYLES[index] }] : []));
    const places = drawn.flatMap(({ points, marks }) => [...points, ...marks]).filter((place) => !place.includes(null) && place[0] <= (x_most ?? Infinity));
    this.canvas.ariaLabel = `${title}: ${y_label} against ${x_label}`;
    if (!places.length) return;
    const [left, right, low, high] = boxOf(places).map((end, side, box) => end + (side % 2 ? 0.04 : -0.04) * (box[side | 1] - box[side & 2] || 1));
    this.box = [left, right, ...(downwards ? [high, low] : [low, high])];
    this.sized(width, height);
    this.drawAxes(pen, x_label, y_label);
    for (const { points, marks, style: [colour, dash] } of drawn.toReversed()) {
      this.clipped(pen, () => {
        pen.setLineDash(dash);
        this.line(pen, points, colour, 1.4);
      });
      for (const mark of marks) disc(pen, ...this.pixel(mark), 3.5, colour, "white");
    }
  }
}

export class Plots {
  // `typed(flow)` is called with the conditions that the user has entered.
  constructor({ flow, kind }, typed) {
    document.body.classList.add("has-plots");
    const sections = [...document.querySelectorAll(".plot")];
    this.panes = sections.map((section, index) => new Plot(section, index ? "Drag polar" : ""));
    this.boxes = Object.entries(flow).map(([name, value]) => {
      const box = Object.assign(element("input", ""), { type: "text", name, defaultValue: value > 1000 ? value.toExponential().replace("+", "") : value });
      box.addEventListener("change", () => typed({ ...this.flow, [name]: box.value }));
      $("#flow .group").append(element("label", "", `${FLOW_LABELS[name]} `, box));
      return box;
    });
    $("#flow").hidden = false;
    const setBusy = (busy) => sections.forEach((section) => (section.ariaBusy = busy));
    const finish = (plots) => {
      this.#show(plots);
      setBusy(false);
    };
    this.follower = new Follower({
      ask: (query) => ask("plots", query),
      delay: kind === "aerofoil" ? 0 : 160, // an aircraft's would hold up a slider that is still moving
      wait: () => setBusy(true),
      passing: (plots) => this.#show(plots),
      show: finish,
      fail: (error) => finish(error.message),
    });
  }

  setFlow(flow) {
    if (same(flow, this.flow)) return;
    this.flow = flow;
    for (const box of this.boxes) box.value = flow[box.name] ?? box.defaultValue;
    if (this.query) this.follow(this.query, this.titles);
  }

  follow(query, titles) {
    Object.assign(this, { query, titles });
    this.follower.follow({ ...query, flow: this.flow });
  }

  #show(plots) {
    for (const pane of this.panes) pane.show(plots);
    const { note, curves = [] } = this.panes[0].plot ?? {};
    const missing = curves.flatMap((curve, index) => (curve.points ? [] : [`No curve for ${this.titles[index]}. ${curve}`]));
    const compared = curves.length > 1 ? [`Dashed: ${this.titles[1]}.`] : [];
    $("#plots-note").textContent = note ? [`Estimates, not results. ${note}`, ...compared, ...missing].join(" ") : plots;
  }
}
