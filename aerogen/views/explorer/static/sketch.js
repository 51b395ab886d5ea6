// Drawing a flat shape: views of closed curves, or pixels. A box is [left, right, bottom, top].

const GAP = 0.07; // between views, over the largest

export function boxOf(points) {
  const box = [Infinity, -Infinity, Infinity, -Infinity];
  for (const [x, y] of points) {
    [box[0], box[1]] = [Math.min(box[0], x), Math.max(box[1], x)];
    [box[2], box[3]] = [Math.min(box[2], y), Math.max(box[3], y)];
  }
  return box;
}

// One for each view.
export const sketchBoxes = ({ views, width, height }) => views?.map((view) => boxOf(view.flat())) ?? [[0, width, 0, height]];

export const joined = (boxes) => [0, 1, 2, 3].map((side) => Math[side % 2 ? "max" : "min"](...boxes.map((box) => box[side])));

// The map from a box to a rectangle of the canvas, with one scale both ways.
export function fitted([left, right, bottom, top], x, y, width, height) {
  const scale = Math.min(width / (right - left), height / (top - bottom));
  return {
    scale,
    x: (across) => x + width / 2 + scale * (across - (left + right) / 2),
    y: (up) => y + height / 2 - scale * (up - (bottom + top) / 2),
  };
}

// The maps of several views to a rectangle, at one scale. The later views stand one above another, under the
// first or beside it, whichever shows them larger.
export function arranged(boxes, x, y, width, height) {
  const sizes = boxes.map(([left, right, bottom, top]) => [right - left, top - bottom]);
  const gap = GAP * Math.max(...sizes.flat());
  const sum = (lengths) => lengths.reduce((total, length) => total + length + gap, -gap);
  const all = [...boxes.keys()];
  const layouts = [[all], [[0], all.slice(1)].filter((column) => column.length)].map((columns) => {
    const widths = columns.map((column) => Math.max(...column.map((view) => sizes[view][0])));
    const heights = columns.map((column) => sum(column.map((view) => sizes[view][1])));
    return { columns, widths, heights, scale: Math.min(width / sum(widths), height / Math.max(...heights)) };
  });
  const { columns, widths, heights, scale } = layouts.sort((a, b) => b.scale - a.scale)[0];
  let left = x + (width - scale * sum(widths)) / 2;
  return columns.flatMap((column, index) => {
    let top = y + (height - scale * heights[index]) / 2;
    const maps = column.map((view) => {
      const to = fitted(boxes[view], left, top, scale * widths[index], scale * sizes[view][1]);
      top += scale * (sizes[view][1] + gap);
      return to;
    });
    left += scale * (widths[index] + gap);
    return maps;
  });
}

export function paint(pen, sketch, to, { view = 0, fill, stroke, dash = [], width = 1 }) {
  if (sketch.pixels) return paintPixels(pen, sketch, to);
  pen.save();
  pen.beginPath();
  for (const curve of sketch.views[view] ?? []) {
    curve.forEach(([x, y], index) => pen[index ? "lineTo" : "moveTo"](to.x(x), to.y(y)));
    pen.closePath();
  }
  Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dash);
  if (fill) pen.fill("evenodd");
  if (stroke) pen.stroke();
  pen.restore();
}

function paintPixels(pen, { pixels, width, height }, to) {
  const bytes = atob(pixels);
  const image = new ImageData(width, height);
  for (let index = 0; index < image.data.length; index++) {
    image.data[index] = index % 4 === 3 ? 255 : bytes.charCodeAt(index - (index >> 2));
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = to.scale < 2;
  pen.drawImage(canvas, to.x(0), to.y(height), to.scale * width, to.scale * height);
}
