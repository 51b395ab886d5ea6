// All that the user has chosen. It is kept in the address, so that a reload loses nothing, and can be undone.
//
// `to` is the design that was loaded last, and `from` is the one before it. Each is a choice, as in designs.py.
// At either end of the morph between them, the sliders change that end. Elsewhere they change `between`.
// `against` is the design that is compared with. `held` has the measures that were typed, and `flow` the conditions.

import { same } from "./dom.js";

const MOST_UNDONE = 200;
const GESTURE_MS = 1000; // within which changes by one control are undone together
const SETTLED_MS = 400; // changing the address is slow, and browsers ignore it if it is done too often

export class State {
  #past;
  #future;
  #gesture = {};
  #timer;

  constructor(about, changed) {
    Object.assign(this, { changed, last: about.frames - 1 });
    const against = about.baseline && { start: about.baseline };
    this.home = { from: null, to: { start: about.home }, frame: this.last, between: {}, against, held: {}, flow: {} };
    // A reload may come before the address has caught up with a slider.
    const left = JSON.parse(sessionStorage.getItem(location.pathname)) ?? { past: [], future: [] };
    this.now = left.address === location.href ? left.now : (this.inAddress(location.href) ?? this.home);
    [this.#past, this.#future] = [left.past, left.future];
    if (left.now) this.#writeAddress();
    addEventListener("pagehide", () => {
      const leaving = { address: location.href, now: this.now, past: this.#past, future: this.#future };
      sessionStorage.setItem(location.pathname, JSON.stringify(leaving));
    });
    addEventListener("hashchange", () => this.set(this.inAddress(location.href) ?? this.home));
  }

  // Null if the text holds no state.
  inAddress(text) {
    try {
      const given = JSON.parse(decodeURIComponent(text.slice(text.indexOf("#") + 1)));
      return given.to.start ? { ...this.home, ...given } : null;
    } catch {
      return null;
    }
  }

  get #edited() {
    const { from, frame } = this.now;
    return !from || frame === this.last ? "to" : frame === 0 ? "from" : "between";
  }

  // The design that is shown.
  get design() {
    const { from, to, frame } = this.now;
    const own = this.now[this.#edited];
    return this.#edited === "between" ? { start: from, end: to, frame, ...own } : own;
  }

  // By default, a design is compared with what it was before the sliders or the morph changed it.
  get against() {
    const { steps, frozen, ...unmoved } = this.design;
    return this.now.against ?? (this.#edited === "between" ? this.now.from : unmoved);
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  // The design that was shown becomes the start of the morph, with all its changes.
  load(choice) {
    const { design } = this;
    const { frozen } = design;
    const isPlain = ({ end, steps }) => !end && !steps?.some(Boolean);
    if (isPlain(design) && isPlain(choice) && same(choice.start, design.start)) return this.changed();
    this.set({ from: design, to: { frozen, ...choice }, frame: this.last, between: { frozen }, held: {} });
  }

  move(steps, { control, held = {} } = {}) {
    this.set({ [this.#edited]: { ...this.now[this.#edited], steps }, held }, control);
  }

  // An end that has been changed becomes the sliders' new zero, so that a part is frozen as it stands.
  freeze(frozen) {
    const { from, to, between } = this.now;
    const rebased = (end) => end && (end.steps?.some(Boolean) ? { start: end, frozen } : { ...end, frozen });
    this.set({ from: rebased(from), to: rebased(to), between: { ...between, frozen } });
  }

  // Takes the place of a state that cannot be shown, and cannot be undone.
  replace(state) {
    this.#go(state);
  }

  set(changes, control) {
    const next = { ...this.now, ...changes };
    if (!same(next, this.now)) {
      const goesOn = control && control === this.#gesture.control && Date.now() - this.#gesture.time < GESTURE_MS;
      if (!goesOn) this.#past = [...this.#past.slice(1 - MOST_UNDONE), this.now];
      this.#future = [];
    }
    this.#go(next, control);
  }

  undo() {
    if (!this.canUndo) return;
    this.#future.push(this.now);
    this.#go(this.#past.pop());
  }

  redo() {
    if (!this.canRedo) return;
    this.#past.push(this.now);
    this.#go(this.#future.pop());
  }

  #writeAddress() {
    history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify(this.now))}`);
  }

  #go(next, control) {
    this.now = next;
    this.#gesture = { control, time: Date.now() };
    this.changed();
    clearTimeout(this.#timer);
    if (control) this.#timer = setTimeout(() => this.#writeAddress(), SETTLED_MS);
    else this.#writeAddress();
  }
}
