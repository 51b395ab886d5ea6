// Showing one design everywhere on the page. The shape is drawn first, and whatever is slower follows it.

import { ask, askWithMesh } from "./api.js";
import { $, same } from "./dom.js";
import { Flat } from "./flat.js";
import { Follower } from "./follower.js";
import { Outputs } from "./numbers.js";
import { Solid } from "./solid.js";

const MOST_NAMED = 4; // broken limits
const PAUSE_MS = 120; // in a slider's movement, after which what would hold it up is asked for

// Keeps the last drawing, since the design that is compared with seldom changes.
function lastDrawing(rough) {
  let last = {};
  return async (design) => {
    if (!same(last.design, design)) last = { design, drawing: await askWithMesh("drawing", { design, rough }) };
    return last.drawing;
  };
}

export class Display {
  shown = null; // the `design` on the screen, which is what is kept, downloaded or queued, and its `against`
  isChanging = false; // whether a typed measure is about to change the design
  #wanted = null;
  #drawing = null;

  constructor(about, { sliders, measures, plots, map, front }) {
    Object.assign(this, { about, sliders, plots, map, front, measuresPanel: measures, outputsPanel: new Outputs() });
    [$("#flat").hidden, $("#solid").hidden] = [!about.flat, !about.solid];
    this.flat = about.flat ? new Flat(about) : null;
    this.solid = about.solid ? new Solid() : null;
    this.compared = lastDrawing(true);
    this.followers = this.#followers();
  }

  // Moves that come while one is being drawn are skipped, all but the last. It fails if that one cannot be drawn.
  show(query) {
    this.#wanted = query;
    if (!same(query, this.shown)) this.#drawing ??= this.#catchUp().finally(() => (this.#drawing = null));
    return this.#drawing ?? Promise.resolve();
  }

  // The server works on the next design while the last is being drawn.
  async #catchUp() {
    const asked = (query) => {
      const about = { query, stamp: this.stamp };
      return Promise.all([askWithMesh("view", query), this.compared(query.against)]).then(
        ([view, other]) => ({ ...about, view, other }),
        (error) => ({ ...about, error }),
      );
    };
    for (let next = asked(this.#wanted); next; ) {
      const answer = await next;
      next = same(answer.query, this.#wanted) ? null : asked(this.#wanted);
      if (!answer.error) this.#draw(answer);
      else if (!next) throw answer.error;
    }
  }

  // New results may be this design's own, and change every prediction.
  studyChanged(stamp) {
    this.stamp = stamp;
    if (!this.shown) return;
    this.followers.outputs.follow({ ...this.shown, stamp });
    this.followers.measures.follow({ ...this.shown, stamp });
  }

  // Marks the stretches of one slider on which there is no valid design.
  checkSlider(slider) {
    this.checked = slider;
    if (!this.shown) return;
    const steps = this.sliders.stepsOf(this.shown.design).with(slider, 0);
    this.followers.validity.follow({ design: { ...this.shown.design, steps }, slider });
  }

  offerQueue() {
    const trial = this.outputs?.trial ?? null;
    const broken = trial === null ? (this.measures?.readings.filter(({ verdict }) => verdict === "broken") ?? []) : [];
    const more = broken.length > MOST_NAMED ? [`${broken.length - MOST_NAMED} more`] : [];
    const limits = new Intl.ListFormat("en-GB").format([...broken.slice(0, MOST_NAMED).map(({ label }) => label), ...more]);
    Object.assign($("#breaks"), { hidden: !limits, textContent: `⚠ No result can make it feasible, since its shape breaks the limits on ${limits}.` });
    $("#queue").textContent = trial !== null ? `This is trial ${trial}` : limits ? "Queue it anyway" : "Queue for evaluation";
    $("#queue").classList.toggle("anyway", Boolean(limits));
    $("#queue").disabled = trial !== null || this.isChanging || !this.measures || Boolean(this.measures.fault);
  }

  #draw({ query, stamp, view, other }) {
    const { about, followers } = this;
    const framed = ({ design, against }) => [design.start, design.end, against.start, against.end];
    if (!this.shown || !same(framed(query), framed(this.shown))) {
      for (const pane of [this.flat, this.solid]) pane?.reframe();
    }
    Object.assign(this, { shown: query, view });
    this.flat?.show(view, view.same ? null : other.sketch);
    this.#showSolid(view, other, about.heavy);
    $("#title").textContent = $("#title").title = view.title;
    $("#against").placeholder = $("#against").title = view.against;
    this.map.showPlace(view.place);

    followers.measures.follow(view.measures ? null : query);
    if (view.measures) this.#showMeasures(view.measures);
    const current = view.outputs && stamp === this.stamp;
    if (about.is_study) followers.outputs.follow(current ? null : { ...query, stamp: this.stamp });
    if (current) this.#showOutputs(view.outputs);
    this.plots?.follow(query, [view.title, view.against]);
    followers.effects.follow({ design: query.design });
    if (about.follows_data) followers.tracks.follow({ design: query.design });
    if (this.checked !== undefined) this.checkSlider(this.checked);
    if (about.solid) followers.fine.follow(query);
    document.dispatchEvent(new CustomEvent("drawn", { detail: this.sliders.stepsOf(query.design) }));
  }

  #showSolid({ mesh, in_metres }, other, rough) {
    if (!mesh) return this.solid?.clear("No airframe can be read from this outline.");
    const isComparable = this.about.same_mesh && other.mesh?.vertices.length === mesh.vertices.length;
    this.solid.show(mesh, isComparable ? other.mesh : null, { rough, unit: in_metres ? " m" : "" });
  }

  // Null while they are awaited, as for outputs.
  #showMeasures(measures) {
    Object.assign(this, { measures, measuresOf: this.shown });
    this.measuresPanel.show(measures);
    this.#showValidity();
    this.#showGoals();
  }

  #showOutputs(outputs) {
    Object.assign(this, { outputs, outputsOf: this.shown });
    this.outputsPanel.show(outputs, this.view.against);
    this.#showGoals();
  }

  // Nothing is called within the data until it is known to be valid.
  #showValidity() {
    const { among_data: among } = this.view;
    let [tone, words, reason] = ["", "", ""];
    if (this.measures?.fault) [tone, words, reason] = ["invalid", "✗ Not a valid design", this.measures.fault];
    else if (among === false) [tone, words, reason] = ["outside", "⚠ Outside the data", "Unlike most of the shapes that the model learned from"];
    else if (among && this.measures) [tone, words] = ["inside", "Within the data"];
    Object.assign($("#within"), { className: `tag ${tone}`, textContent: words, title: reason });
    $("#stage").className = tone;
  }

  #showGoals() {
    if (!this.front) return;
    this.offerQueue();
    const readings = this.measures && this.outputs ? [...this.measures.readings, ...this.outputs.readings] : [];
    this.front.showDesign(readings, this.outputs?.trial, this.outputs?.source === "predicted");
  }

  #followers() {
    const follower = (name, delay, show, wait) => new Follower({ ask: (query) => ask(name, query), delay, show, wait });
    // While the surrogate learns a new result, this same design's numbers can stay.
    const numbers = (name, show) => follower(name, PAUSE_MS, show, () => this[`${name}Of`] === this.shown || show(null));
    const compared = lastDrawing(false);
    return {
      measures: numbers("measures", (answer) => this.#showMeasures(answer)),
      outputs: numbers("outputs", (answer) => this.#showOutputs(answer)),
      tracks: follower("tracks", PAUSE_MS, (answer) => this.sliders.shade(answer)),
      effects: follower("effects", 250, (answer) => this.sliders.label(answer), () => this.sliders.wait()),
      validity: follower("validity", 400, (valid, { slider }) => this.sliders.markInvalid(slider, valid), () => this.sliders.markInvalid()),
      // An aircraft's pylons, or all of a fine mesh's triangles, once it rests.
      fine: new Follower({
        delay: 200,
        ask: ({ design, against }) => Promise.all([askWithMesh("drawing", { design }), this.about.same_mesh ? compared(against) : {}]),
        show: ([drawing, other]) => this.#showSolid(drawing, other, false),
      }),
    };
  }
}
