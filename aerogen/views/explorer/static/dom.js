// Making and finding elements. Text only ever goes in as text.

export const $ = (selector) => document.querySelector(selector);

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Reading an element's size makes the browser lay the page out, so each is read only when it changes.
const sizes = new WeakMap();
const measurer = new ResizeObserver((changes) => changes.forEach(({ target }) => sizes.delete(target)));

export function sizeOf(target) {
  if (!sizes.has(target)) {
    measurer.observe(target);
    sizes.set(target, { width: target.clientWidth, height: target.clientHeight });
  }
  return sizes.get(target);
}

// Clears a canvas, and returns its context and size in CSS pixels.
export function cleared(canvas) {
  const { width, height } = sizeOf(canvas);
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}

// Calls `moved(dx, dy)` while the pointer is dragged, and `clicked(event)` if it is let go where it began.
export function onDrag(target, moved, clicked = () => {}) {
  let last = null;
  let dragged = false;
  target.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    target.setPointerCapture(event.pointerId);
    [last, dragged] = [event, false];
  });
  target.addEventListener("pointermove", (event) => {
    if (!last) return;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    dragged ||= Math.hypot(dx, dy) > 4;
    if (!dragged) return;
    last = event;
    moved(dx, dy);
  });
  target.addEventListener("pointerup", (event) => {
    if (last && !dragged) clicked(event);
    last = null;
  });
  target.addEventListener("pointercancel", () => (last = null));
}

// Calls `zoomed(factor, event)` for the wheel.
export function onZoom(target, zoomed) {
  const listener = (event) => {
    event.preventDefault();
    zoomed(Math.exp(-event.deltaY / 500), event);
  };
  target.addEventListener("wheel", listener, { passive: false });
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };

// The keys of a view: `arrow(dx, dy)`, `zoom(factor)` for plus and minus, `reset` for Home, and `enter`.
export function onKeys(target, { arrow, zoom, reset, enter }) {
  target.addEventListener("keydown", (event) => {
    const { key } = event;
    const named = { Home: reset, Enter: enter, " ": enter }[key];
    const action = key in ARROWS ? () => arrow(...ARROWS[key]) : key in ZOOMS ? () => zoom(ZOOMS[key]) : named;
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
