// A chart's frame: the map from its own units to pixels, and its grid, numbers and labels.

import { ticks, written } from "./ticks.js";

export class Axes {
  box = [0, 1, 0, 1]; // left, right, bottom and top, in the chart's own units
  inset = [64, 10, 32, 8]; // pixels between each of those and the edge

  sized(width, height) {
    this.edges = [this.inset[0], width - this.inset[1], height - this.inset[2], this.inset[3]];
  }

  pixel([x, y]) {
    const [left, right, bottom, top] = this.box;
    const [x0, x1, y0, y1] = this.edges;
    return [x0 + ((x1 - x0) * (x - left)) / (right - left), y0 + ((y1 - y0) * (y - bottom)) / (top - bottom)];
  }

  // A place with a null in it leaves a gap.
  line(pen, places, colour, width) {
    pen.beginPath();
    places.forEach((place, index) => {
      if (!place.includes(null)) pen[places[index - 1]?.includes(null) ? "moveTo" : "lineTo"](...this.pixel(place));
    });
    Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
  }

  clipped(pen, draw) {
    const [x0, x1, y0, y1] = this.edges;
    pen.save();
    pen.clip(new Path2D(`M${x0} ${y0}H${x1}V${y1}H${x0}z`));
    draw();
    pen.restore();
  }

  drawAxes(pen, xLabel, yLabel) {
    const [[x0, x1, y0, y1], [left, right, bottom, top]] = [this.edges, this.box];
    Object.assign(pen, { fillStyle: "#52606d", textBaseline: "middle", textAlign: "center" });
    for (const x of ticks(left, right, (x1 - x0) / 50)) {
      this.line(pen, [[x, bottom], [x, top]], "#e6ebf0", 1);
      pen.fillText(written(x), this.pixel([x, top])[0], y0 + 10);
    }
    pen.fillText(xLabel, (x0 + x1) / 2, y0 + 24, x1 - x0);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText(yLabel, -(y0 + y1) / 2, 9, y0 + y1);
    pen.restore();
    pen.textAlign = "right";
    for (const y of ticks(Math.min(bottom, top), Math.max(bottom, top), (y0 - y1) / 20)) {
      this.line(pen, [[left, y], [right, y]], "#e6ebf0", 1);
      pen.fillText(written(y), x0 - 4, this.pixel([left, y])[1]);
    }
  }
}
