// Points that can be clicked, panned and zoomed. A point has a `key`, a `title`, a `place` and a `mark`.

import { Axes } from "./axes.js";
import { cleared, element, onDrag, onKeys, onZoom } from "./dom.js";
import { MARKS, disc } from "./marks.js";

const ORDER = Object.keys(MARKS);
const GRASP = 12; // pixels within which a click takes the nearest point
const ON_MARK = 5.5; // pixels within which it takes the mark that is drawn on top
const KEYS = "The arrow keys move between designs, Enter loads one, plus and minus zoom, and Home resets the view.";

export class Scatter extends Axes {
  points = [];

  constructor(pane, name, picked) {
    super();
    // What moves with a slider has a canvas of its own, so that the points are not drawn again.
    [this.below, this.above] = [element("canvas", ""), element("canvas", "")];
    Object.assign(this.above, { tabIndex: 0, role: "application", ariaLabel: `${name}. ${KEYS}` });
    this.tip = Object.assign(element("div", "tip"), { hidden: true, role: "status" });
    pane.append(this.below, this.above, this.tip);
    const pick = (point) => point && picked(point.key);
    onDrag(this.above, (dx, dy) => this.#pan(dx, dy), ({ offsetX, offsetY }) => pick(this.pointAt(offsetX, offsetY)));
    onZoom(this.above, (factor, { offsetX, offsetY }) => this.#zoom(factor, [offsetX, offsetY]));
    onKeys(this.above, {
      arrow: (dx, dy) => this.#step(dx, dy),
      zoom: (factor) => this.#zoom(factor, this.#cursorPixel),
      reset: () => this.fit(),
      enter: () => pick(this.cursor),
    });
    this.above.addEventListener("pointermove", (event) => this.#hover(event));
    for (const name of ["pointerleave", "blur"]) this.above.addEventListener(name, () => this.#pointTo(null));
    this.above.addEventListener("dblclick", () => this.fit());
    new ResizeObserver(() => this.draw()).observe(pane);
  }

  setPoints(points) {
    this.points = points.toSorted((a, b) => ORDER.indexOf(a.mark) - ORDER.indexOf(b.mark));
  }

  // On the edge, if it lies beyond.
  pixelWithin(place) {
    const [x, y] = this.pixel(place);
    const [x0, x1, y0, y1] = this.edges;
    return [Math.max(x0, Math.min(x1, x)), Math.max(y1, Math.min(y0, y))];
  }

  inView(place) {
    return place[0] >= this.box[0] && place[0] <= this.box[1] && place[1] >= this.box[2] && place[1] <= this.box[3];
  }

  draw() {
    const { pen, width, height } = cleared(this.below);
    this.sized(width, height);
    if (!width || !height) return;
    this.drawBelow(pen);
    this.redrawAbove();
  }

  drawPoints(pen, points) {
    const seen = points.filter(({ place }) => this.inView(place));
    for (const { mark, place } of seen) MARKS[mark](pen, ...this.pixel(place), seen.length > 150);
  }

  redrawAbove() {
    if (!this.edges) return;
    const { pen } = cleared(this.above);
    this.drawAbove(pen);
    if (this.cursor) disc(pen, ...this.#cursorPixel, 8, null, "#0b6bb8", 1.5);
  }

  pointAt(x, y) {
    const near = this.points
      .filter(({ place }) => this.inView(place))
      .map((point) => ({ point, distance: Math.hypot(...this.pixel(point.place).map((at, side) => at - [x, y][side])) }))
      .filter(({ distance }) => distance <= GRASP);
    const layer = ({ point, distance }) => (distance <= ON_MARK ? ORDER.indexOf(point.mark) : -1);
    return near.sort((a, b) => layer(b) - layer(a) || a.distance - b.distance)[0]?.point;
  }

  #hover({ offsetX, offsetY, buttons }) {
    const point = buttons ? null : this.pointAt(offsetX, offsetY);
    this.above.style.cursor = point ? "pointer" : "";
    if (point !== this.cursor) this.#pointTo(point);
  }

  // To the nearest point that way, where an offset to the side counts double. The first press takes the nearest of all.
  #step(dx, dy) {
    const [x, y] = this.#cursorPixel;
    let [nearest, least] = [this.cursor, Infinity];
    for (const point of this.points.filter(({ place }) => this.inView(place))) {
      const [across, down] = this.pixel(point.place);
      const [ahead, aside] = [(across - x) * dx + (down - y) * dy, (across - x) * dy - (down - y) * dx];
      const distance = Math.hypot(ahead, 2 * aside);
      if ((ahead > 0 || !this.cursor) && distance <= least) [nearest, least] = [point, distance];
    }
    this.#pointTo(nearest);
  }

  #pointTo(point) {
    this.cursor = point;
    this.tip.hidden = !point;
    this.redrawAbove();
    if (!point) return;
    this.tip.textContent = point.title;
    const [[x, y], { offsetWidth, offsetHeight }] = [this.#cursorPixel, this.tip];
    this.tip.style.left = `${Math.max(0, Math.min(x - offsetWidth / 2, this.above.clientWidth - offsetWidth))}px`;
    this.tip.style.top = `${y < offsetHeight + 12 ? y + 18 : y - offsetHeight - 12}px`;
  }

  // With no cursor, that of the design shown, or else the middle.
  get #cursorPixel() {
    const [left, right, bottom, top] = this.box;
    return this.pixelWithin(this.cursor?.place ?? this.place ?? [(left + right) / 2, (bottom + top) / 2]);
  }

  // The points' own units to a pixel, across and down.
  get #units() {
    return [0, 2].map((side) => (this.box[side + 1] - this.box[side]) / (this.edges[side + 1] - this.edges[side]));
  }

  #pan(dx, dy) {
    const [across, down] = this.#units;
    this.#moveTo(this.box.map((end, side) => end - (side < 2 ? dx * across : dy * down)));
  }

  #zoom(factor, [x, y]) {
    const [across, down] = this.#units;
    const fixed = [this.box[0] + (x - this.edges[0]) * across, this.box[2] + (y - this.edges[2]) * down];
    this.#moveTo(this.box.map((end, side) => fixed[side >> 1] + (end - fixed[side >> 1]) / factor));
  }

  #moveTo(box) {
    Object.assign(this, { box, isPanned: true });
    this.draw();
  }
}
