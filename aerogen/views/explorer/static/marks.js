// How each sort of point is drawn, in the charts and in their legend.

import { $, cleared, element } from "./dom.js";

export function disc(pen, x, y, radius, fill, stroke, width = 1) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
  if (fill) pen.fill();
  if (stroke) pen.stroke();
}

function cross(pen, x, y, colour) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1.2 });
  pen.stroke(new Path2D(`M${x - 2.7} ${y - 2.7}l5.4 5.4m0 -5.4l-5.4 5.4`));
}

function diamond(pen, x, y, colour) {
  const path = new Path2D(`M${x} ${y - 6.5}l6.5 6.5l-6.5 6.5l-6.5 -6.5z`);
  Object.assign(pen, { fillStyle: colour, strokeStyle: "white", lineWidth: 1 });
  pen.fill(path);
  pen.stroke(path);
}

// Later ones are drawn over earlier ones.
export const MARKS = {
  training: (pen, x, y, crowded) => disc(pen, x, y, ...(crowded ? [1.9, "#b4bfca90"] : [2.8, "#b4bfca"])),
  infeasible: (pen, x, y) => cross(pen, x, y, "#7b8794"),
  failed: (pen, x, y) => cross(pen, x, y, "#c0392b"),
  feasible: (pen, x, y) => disc(pen, x, y, 3, "#6fa8d6"),
  pending: (pen, x, y) => disc(pen, x, y, 3.5, "white", "#b07d00", 1.6),
  best: (pen, x, y) => disc(pen, x, y, 3.8, "#16324f", "white"),
  baseline: (pen, x, y) => diamond(pen, x, y, "#1f2933"),
  yours: (pen, x, y) => diamond(pen, x, y, "#0a8561"),
  shown: (pen, x, y) => disc(pen, x, y, 6, null, "#d9480f", 2.2),
  predicted: (pen, x, y) => disc(pen, x, y, 4.5, "#f1eafa", "#5f3a91", 2),
};

export function showLegend(used) {
  const names = Object.keys(MARKS).filter((name) => used.has(name));
  if (names.join() === $("#legend").dataset.names) return;
  $("#legend").dataset.names = names.join();
  const items = names.map((name) => element("li", "", element("canvas", ""), name));
  $("#legend").replaceChildren(...items);
  items.forEach((item, index) => MARKS[names[index]](cleared(item.firstChild).pen, 8, 8));
}
